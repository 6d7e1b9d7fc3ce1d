#include "ui/archive/SendDialog.h"

#include <QComboBox>
#include <QDir>
#include <QFormLayout>
#include <QPointer>

#include "ui/widgets/Controls.h"

namespace limn::ui {

SendDialog::SendDialog(QWidget* parent, Session& session, Preferences& preferences, ArchiveServices archives)
    : TransferDialog(parent, preferences, false),
      session_(session),
      archives_(std::move(archives)),
      format_(new QComboBox),
      patient_(makeWrappedLabel({}, "strong", "patient")),
      examination_(makeWrappedLabel({}, "", "examination")),
      destination_(makeWrappedLabel({}, "strong", "destination")),
      send_(makeButton("send", "Send", [this] { send(); })) {
    setObjectName("sendDialog");
    setWindowTitle("Send to an archive");
    resize(680, 340);
    format_->setObjectName("format");
    format_->setAccessibleName("Format");
    format_->addItem("DICOM RTSTRUCT", "labels.rtstruct.dcm");
    format_->addItem("DICOM SEG", "labels.dcm");
    auto* facts = new QFormLayout;
    facts->setSpacing(8);
    facts->addRow(makeLabel("Send the labels as", "muted"), format_);
    facts->addRow(makeLabel("Patient", "muted"), patient_);
    facts->addRow(makeLabel("Examination", "muted"), examination_);
    facts->addRow(makeLabel("Destination", "muted"), destination_);
    layOut(makeColumn({&form(), makeDivider(Qt::Horizontal), facts, spareRoom}, {}, 12), send_);

    form().addressChanged.connect([this] { showState(); });
    connect(format_, &QComboBox::currentIndexChanged, this, [this] { exportLabels(); });
    form().setFocus();
    try {
        folder_ = std::make_shared<TemporaryFolder>(QDir::temp().filePath("limn-send-").toStdString());
        exportLabels();
    } catch (const std::filesystem::filesystem_error& failure) {
        session_.failed(Error(failure.path1(), "cannot be made: " + failure.code().message() + ".").what());
        deleteLater();
    }
}

void SendDialog::exportLabels() {
    file_.reset();
    format_->setEnabled(false);
    send_->setEnabled(false);
    const std::filesystem::path file = folder_->path() / format_->currentData().toString().toStdString();
    const auto finished = [self = QPointer(this), file, keptUntilWritten = folder_,
                           meantFor = std::weak_ptr(session_.shown())](bool exported) {
        if (self.isNull()) return;
        self->format_->setEnabled(true);
        if (exported && meantFor.lock() == self->session_.shown()) return self->describe(file);
        if (!self->isVisible()) return self->deleteLater();
        self->showFailure("The labels could not be exported in this format.");
    };
    if (!session_.send(ExportSegmentation{file, Replace::Anything}, finished)) finished(false);
}

void SendDialog::describe(const std::filesystem::path& file) {
    if (!isVisible()) open();
    start({}, [this, file, archives = archives_, keptUntilRead = folder_](const TransferMonitor&) {
        return [this, read = archives.readOutgoing(file)] {
            file_ = read;
            patient_->setText(toQt(patientOf(read.examination)));
            examination_->setText(toQt(titleOf(read.examination)));
        };
    });
}

void SendDialog::send() {
    start("Sending…", [this, file = *file_, archives = archives_, access = form().access(),
                       keptUntilSent = folder_](const TransferMonitor& monitor) {
        archives.send(access, {file}, monitor);
        return [this, said = access.address + " has stored the " + file.modality + "."] {
            form().remember();
            file_.reset();
            if (warned()) return say(toQt(said));
            session_.noticed(said);
            accept();
        };
    });
}

void SendDialog::showState() {
    const std::string address = form().access().address;
    destination_->setText(address.empty() ? "Name an archive above." : toQt(address));
    send_->setEnabled(!busy() && file_ && !address.empty());
}

}  // namespace limn::ui
