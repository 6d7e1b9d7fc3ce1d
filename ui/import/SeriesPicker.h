#pragma once

#include <QDialog>
#include <atomic>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/core/study/Series.h"
#include "ui/import/NamesChoice.h"
#include "ui/state/Signal.h"
#include "ui/state/TaskQueue.h"

class QLabel;
class QPushButton;
class QTreeWidget;
class QTreeWidgetItem;

namespace limn::ui {

/// Lists the series in a folder of DICOM files, and adds the ticked ones to a study. It deletes itself when it closes.
class SeriesPicker : public QDialog {
public:
    SeriesPicker(QWidget* parent, const ScanSeries& scan, const std::filesystem::path& folder,
                 std::filesystem::path study);
    ~SeriesPicker() override;
    SeriesPicker(const SeriesPicker&) = delete;
    SeriesPicker& operator=(const SeriesPicker&) = delete;

    /// The ids of the cases, once, as the dialog closes. Not sent if none was added.
    Signal<const std::vector<std::string>&> added;

    /// While a series is being written, it closes only once that is done.
    void done(int result) override;

private:
    void layOutParts();
    void list(SeriesSource source);
    void addRow(QTreeWidgetItem* group, const SeriesInfo& series);
    void fetchPreview(int number);
    void showCurrent();
    void showTicked();
    [[nodiscard]] std::vector<int> ticked() const;
    void addNext();
    void fail(const QString& message);

    std::filesystem::path study_;
    SeriesSource source_;
    std::map<int, QTreeWidgetItem*> rows_;
    std::map<int, SeriesPreview> previews_;
    std::vector<std::string> cases_;
    bool adding_ = false;
    std::atomic<bool> leaving_ = false;

    QTreeWidget* tree_ = nullptr;
    QLabel *picture_ = nullptr, *details_ = nullptr, *alert_ = nullptr, *failure_ = nullptr, *status_ = nullptr;
    QPushButton* add_ = nullptr;
    TaskQueue previewing_, working_;
    QCheckBox* realNames_ = makeNamesChoice();
};

}  // namespace limn::ui
