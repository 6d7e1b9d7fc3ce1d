#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ui/archive/TransferDialog.h"
#include "ui/import/NamesChoice.h"

namespace limn::ui {

class ArchiveTree;

/// Searches an archive, and adds the ticked patients, examinations and series to a study.
class PullDialog : public TransferDialog {
public:
    PullDialog(QWidget* parent, Preferences& preferences, ArchiveServices archives, std::filesystem::path study);

    /// The ids of the cases, once, as the dialog closes. Not sent if none was added.
    Signal<const std::vector<std::string>&> added;

private:
    void search();
    void fetchSeries(const std::string& examinationUid);
    void pull();
    void showResult(const PullResult& result);
    void showState() override;

    ArchiveServices archives_;
    std::filesystem::path study_;
    std::vector<std::string> cases_;
    QLineEdit *name_, *patientId_, *date_;
    ArchiveTree* tree_;
    QPushButton* pull_;
    QCheckBox* realNames_ = makeNamesChoice();
};

}  // namespace limn::ui
