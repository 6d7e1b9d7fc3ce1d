#pragma once

#include <QTreeWidget>
#include <map>
#include <vector>

#include "engine/core/archive/ArchiveServices.h"
#include "ui/state/Signal.h"

namespace limn::ui {

/// What a search found, by patient, examination and series, each with a tick box. An examination's series are asked
/// for when it is opened.
class ArchiveTree : public QTreeWidget {
public:
    struct Choice {
        std::vector<std::string> examinations;  ///< The UIDs of those that are ticked, but whose series are not listed.
        std::vector<ArchivedSeries> series;
    };

    ArchiveTree();

    void list(const std::vector<ArchivedExamination>& examinations);
    void listSeries(const std::string& examinationUid, const std::vector<ArchivedSeries>& series);
    [[nodiscard]] Choice ticked() const;

    /// With the UID of an examination that was opened, and whose series are not listed.
    Signal<const std::string&> seriesWanted;

private:
    std::map<std::string, QTreeWidgetItem*> examinations_;
    std::map<const QTreeWidgetItem*, ArchivedSeries> series_;
};

}  // namespace limn::ui
