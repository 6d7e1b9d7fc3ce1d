#pragma once

#include <memory>
#include <optional>

#include "engine/core/platform/FileSystem.h"
#include "ui/archive/TransferDialog.h"
#include "ui/state/Session.h"

namespace limn::ui {

/// Exports the open case's labels, shows whose they are and where they would go, and sends them when the user agrees.
/// It opens itself once they are exported. If they cannot be, the session says why and it is never seen.
class SendDialog : public TransferDialog {
public:
    SendDialog(QWidget* parent, Session& session, Preferences& preferences, ArchiveServices archives);

private:
    void exportLabels();
    void describe(const std::filesystem::path& file);
    void send();
    void showState() override;

    Session& session_;
    ArchiveServices archives_;
    std::shared_ptr<TemporaryFolder> folder_;  ///< Shared with the work that uses it.
    std::optional<OutgoingFile> file_;         ///< What is shown, and so what may be sent.
    QComboBox* format_;
    QLabel *patient_, *examination_, *destination_;
    QPushButton* send_;
};

}  // namespace limn::ui
