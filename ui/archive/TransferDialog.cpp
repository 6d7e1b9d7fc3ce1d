#include "ui/archive/TransferDialog.h"

#include <QProgressBar>
#include <algorithm>

#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {

TransferDialog::TransferDialog(QWidget* parent, Preferences& preferences, bool offersMove)
    : QDialog(parent),
      form_(new ArchiveForm(preferences, offersMove)),
      alert_(makeWrappedLabel({}, "alert", "warnings")),
      failure_(makeWrappedLabel({}, "failure", "failure")),
      status_(makeWrappedLabel({}, "muted", "status")),
      progress_(new QProgressBar),
      cancel_(makeButton("cancel", "Close", [this] {
          if (!busy_) return reject();
          stop_.request_stop();
          say("Stopping…");
      })) {
    setAttribute(Qt::WA_DeleteOnClose);
    cancel_->setAutoDefault(false);
    progress_->setObjectName("transferProgress");
    progress_->setTextVisible(false);
    progress_->setFixedHeight(4);
    progress_->setStyleSheet(QString("QProgressBar { background: %1; border: none; } ::chunk { background: %2; }")
                                 .arg(theme::border.name(), theme::accent.name()));
}

TransferDialog::~TransferDialog() { stop_.request_stop(); }

void TransferDialog::layOut(QWidget* body, QPushButton* confirm) {
    body_ = body;
    confirm->setProperty("primary", true);
    confirm->setAutoDefault(false);  // Enter in a field must not send or pull.
    QBoxLayout* foot = layRow(nullptr, {{status_, 1}, cancel_, confirm}, {}, 8);
    layColumn(this, {{body, 1}, alert_, failure_, progress_, foot}, {14, 14, 14, 14}, 10);
    for (QWidget* part : std::initializer_list<QWidget*>{alert_, failure_, progress_}) part->hide();
}

void TransferDialog::start(const QString& doing, const Request& request) {
    stop_ = {};
    warnings_.clear();
    alert_->hide();
    failure_->hide();
    progress_->setRange(0, 0);
    say(doing);
    setBusy(true);
    working_.run(
        [this, request, monitor = makeMonitor()]() -> TaskQueue::Result {
            try {
                return [this, result = request(monitor)] { finish(result); };
            } catch (const TransferCancelled&) {
                return [this] { finish([this] { say("Stopped."); }); };
            }
        },
        [this](const QString& message) { finish([&] { showFailure(message); }); });
}

TransferMonitor TransferDialog::makeMonitor() {
    const auto later = [this](const auto& show) { QMetaObject::invokeMethod(this, show, Qt::QueuedConnection); };
    const auto progress = [=, this](double share, const std::string& detail) {
        later([=, this] {
            constexpr int steps = 1000;
            progress_->setRange(0, steps);
            progress_->setValue(static_cast<int>(share * steps));
            if (!stop_.stop_requested()) say(percent(share) + " · " + toQt(detail));
        });
    };
    const auto warn = [=, this](const std::string& warning) { later([=, this] { showWarning(toQt(warning)); }); };
    return {progress, warn, stop_.get_token()};
}

void TransferDialog::showWarning(const QString& warning) {
    constexpr int mostShown = 4;
    warnings_ << warning;
    QStringList lines = warnings_.mid(0, mostShown);
    if (warnings_.size() > mostShown) lines << "And " + countOf(warnings_.size() - mostShown, "more warning") + ".";
    alert_->setText(lines.join('\n'));
    alert_->setToolTip(plainTip(warnings_.join('\n')));
    reveal(alert_);
}

void TransferDialog::reveal(QLabel* label) {
    label->show();
    layout()->activate();
    resize(width(), std::max(height(), heightForWidth(width())));
}

void TransferDialog::setBusy(bool busy) {
    busy_ = busy;
    if (busy) focused_ = focusWidget();
    body_->setEnabled(!busy);
    if (!busy && focused_ != nullptr) focused_->setFocus();
    progress_->setVisible(busy);
    cancel_->setText(busy ? "Cancel" : "Close");
    showState();
}

void TransferDialog::finish(const TaskQueue::Result& result) {
    setBusy(false);
    say({});
    result();
    showState();
    if (leaving_) done(Rejected);
}

void TransferDialog::say(const QString& status) { status_->setText(status); }

void TransferDialog::showFailure(const QString& message) {
    failure_->setText(message);
    reveal(failure_);
}

void TransferDialog::done(int result) {
    leaving_ = busy_;
    if (!busy_) return QDialog::done(result);
    stop_.request_stop();
    say("Stopping…");
}

}  // namespace limn::ui
