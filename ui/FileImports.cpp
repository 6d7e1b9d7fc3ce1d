// What comes from other programs, and goes to them.

#include <QInputDialog>
#include <QPushButton>

#include "ui/FileFlow.h"
#include "ui/dialogs/SaveDialog.h"
#include "ui/import/SeriesPicker.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

using Path = std::filesystem::path;

const std::vector<FileFormat> exported{{"Slicer segmentation", {".seg.nrrd"}},
                                       {"NIfTI label map", {".nii.gz", ".nii"}},
                                       {"NRRD label map", {".nrrd", ".nhdr"}},
                                       {"MetaImage label map", {".mha", ".mhd"}},
                                       {"DICOM SEG", {".dcm"}},
                                       {"DICOM RTSTRUCT", {".rtstruct.dcm"}},
                                       {"STL surfaces", {".stl"}}};
constexpr const char* models = "Models and checkpoints (*.pt *.pth *.ckpt *.ts *.safetensors);;All files (*)";

}  // namespace

void FileFlow::offerImports(Workbench& bench) {
    bench.on(Action::ImportDicom, [this] {
        askForFolder("Choose a folder of DICOM files", [this](const Path& folder) {
            if (session_.study()) return importDicom(folder, session_.study()->folder);
            askForFolder("Choose a folder for the new study",
                         [this, folder](const Path& study) { importDicom(folder, study); });
        });
    });
    const Chosen startImport = [this](const Path& path) { importSegmentation({path, std::nullopt}); };
    bench.on(Action::ImportSegmentation,
             [=, this] { askForFile("Import a segmentation", filterFor("Segmentations", {".dcm"}), startImport); });
    bench.on(Action::ImportMasks,
             [=, this] { askForFolder("Choose a folder with a mask for each structure", startImport); });
    bench.on(Action::ExportSegmentation, [this] {
        askWhereToSave("Export the segmentation", exported, nameForLabels(), [this](const Path& file) {
            write([file](Replace replace) { return ExportSegmentation{file, replace}; }, Replace::Nothing,
                  [this, file] { sayItIsSaved(file); });
        });
    });
    bench.on(Action::ImportModel, [this] {
        askForFile("Import a model; for a bundle, choose its models/model.pt", models,
                   [this](const Path& file) { importModel(file); });
    });
}

void FileFlow::importDicom(const Path& folder, const Path& study) {
    auto* picker = new SeriesPicker(window_, scanSeries_, folder, study);
    picker->added.connect([this, study](const std::vector<std::string>& caseIds) {
        if (!session_.study() || session_.study()->folder != study) return open(study);
        session_.send(RescanStudy{});
        session_.send(OpenCase{caseIds.front()});
    });
    picker->open();
}

void FileFlow::importSegmentation(const ImportSegmentation& command) {
    session_.send(
        command,
        [this, command](bool succeeded) {
            const std::size_t voxels = session_.lastReply().overlappingVoxels;
            if (succeeded && !command.overlap && voxels > 0) askAboutOverlap(command, voxels);
        },
        [this, command](const std::string& cause) { askAboutOtherLabels(command, cause); });
}

void FileFlow::askAboutOverlap(const ImportSegmentation& command, std::size_t voxels) {
    QMessageBox* question = makeQuestion(
        window_, "Overlapping segments",
        QString("The segments of %1 overlap in %2, and a voxel can have only one label. Which segment keeps them?")
            .arg(toQt(command.file.filename().string()), countOf(voxels, "voxel")),
        QMessageBox::NoButton);
    question->setInformativeText("With the smallest, a lesion stays whole inside its organ.");
    question->setDefaultButton(offerImport(*question, "The smallest", {command.file, Overlap::Smaller}));
    offerImport(*question, "The first in the file", {command.file, Overlap::First});
    offerImport(*question, "The last", {command.file, Overlap::Last});
    question->open();
}

void FileFlow::askAboutOtherLabels(const ImportSegmentation& command, const std::string& cause) {
    QMessageBox* question = makeQuestion(window_, "Other labels are in the way", toQt(cause), QMessageBox::NoButton);
    question->setInformativeText("Either choice can be undone.");
    offerImport(*question, "Import it whole", {command.file, command.overlap, OtherLabels::Replace});
    offerImport(*question, "Leave those voxels out", {command.file, command.overlap, OtherLabels::Keep});
    question->setDefaultButton(QMessageBox::Cancel);
    question->open();
}

QPushButton* FileFlow::offerImport(QMessageBox& question, const char* choice, const ImportSegmentation& command) {
    QPushButton* button = question.addButton(choice, QMessageBox::AcceptRole);
    QObject::connect(button, &QPushButton::clicked, [this, command, meantFor = std::weak_ptr(session_.shown())] {
        // The user may have moved on while the file was read.
        if (meantFor.lock() == session_.shown() && session_.acceptsEdits()) return importSegmentation(command);
        session_.failed(command.file.filename().string() + " was not imported, since the case has changed.");
    });
    return button;
}

void FileFlow::importModel(const Path& file) {
    auto* question = new QInputDialog(window_);
    question->setObjectName("modelLabels");
    question->setAttribute(Qt::WA_DeleteOnClose);
    question->setWindowTitle("Import model");
    question->setLabelText(
        "Its labels, in the order of its training, such as spleen=1,background=0.\n"
        "Leave this empty for a bundle or a Limn model.");
    question->setOkButtonText("Import");
    QObject::connect(question, &QInputDialog::textValueSelected, [this, file](const QString& labels) {
        session_.send(ImportModel{file, labels.toStdString()}, [this, file](bool succeeded) {
            if (succeeded) session_.noticed(file.filename().string() + " is now the study's model.");
        });
    });
    question->open();
}

}  // namespace limn::ui
