#pragma once

#include <QDialog>
#include <functional>
#include <stop_token>

#include "ui/archive/ArchiveForm.h"
#include "ui/state/TaskQueue.h"

class QLabel;
class QProgressBar;
class QPushButton;

namespace limn::ui {

/// A dialog that talks to an archive, one request at a time and away from the window's thread. It shows the progress,
/// the warnings and the failure of each, and lets the user stop it. It deletes itself when it closes.
class TransferDialog : public QDialog {
public:
    ~TransferDialog() override;
    TransferDialog(const TransferDialog&) = delete;
    TransferDialog& operator=(const TransferDialog&) = delete;

    /// During a request, it stops that and closes once it has ended.
    void done(int result) override;

protected:
    /// It must hold copies of what it needs, since the derived dialog may go first.
    using Request = std::function<TaskQueue::Result(const TransferMonitor&)>;

    TransferDialog(QWidget* parent, Preferences& preferences, bool offersMove);

    /// `body` is disabled during a request, and holds the form. `confirm` stands beside Cancel.
    void layOut(QWidget* body, QPushButton* confirm);
    void start(const QString& doing, const Request& request);
    void say(const QString& status);
    void showFailure(const QString& message);
    /// Called when a request starts or ends.
    virtual void showState() = 0;

    [[nodiscard]] bool busy() const { return busy_; }
    [[nodiscard]] bool warned() const { return !warnings_.isEmpty(); }
    [[nodiscard]] ArchiveForm& form() const { return *form_; }

private:
    [[nodiscard]] TransferMonitor makeMonitor();
    void showWarning(const QString& warning);
    /// Qt does not grow a dialog for text that wraps.
    void reveal(QLabel* label);
    void setBusy(bool busy);
    void finish(const TaskQueue::Result& result);

    ArchiveForm* form_;
    QWidget *body_ = nullptr, *focused_ = nullptr;
    QLabel *alert_, *failure_, *status_;
    QProgressBar* progress_;
    QPushButton* cancel_;
    QStringList warnings_;
    bool busy_ = false, leaving_ = false;
    std::stop_source stop_;
    TaskQueue working_;
};

}  // namespace limn::ui
