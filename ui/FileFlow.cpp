#include "ui/FileFlow.h"

#include <QInputDialog>

#include "ui/archive/PullDialog.h"
#include "ui/archive/SendDialog.h"
#include "ui/dialogs/SaveDialog.h"
#include "ui/import/SeriesPicker.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

using Path = std::filesystem::path;

const QStringList dicomEndings{".dcm", ".dicom", ".ima"};
constexpr const char* labelTables = "Label tables (*.txt *.label *.ctbl *.csv *.tsv *.json);;All files (*)";
const std::vector<FileFormat> exported{{"Slicer segmentation", {".seg.nrrd"}},
                                       {"NIfTI label map", {".nii.gz", ".nii"}},
                                       {"NRRD label map", {".nrrd", ".nhdr"}},
                                       {"MetaImage label map", {".mha", ".mhd"}},
                                       {"DICOM SEG", {".dcm"}},
                                       {"DICOM RTSTRUCT", {".rtstruct.dcm"}},
                                       {"STL surfaces", {".stl"}}};
constexpr const char* models = "Models and checkpoints (*.pt *.pth *.ckpt *.ts *.safetensors);;All files (*)";

bool isFolder(const Path& path) {
    std::error_code unreadable;  // The engine says what is wrong with it.
    return std::filesystem::is_directory(path, unreadable);
}

}  // namespace

FileFlow::FileFlow(Workbench& bench, QWidget* window, const WindowOptions& options)
    : session_(bench.session), preferences_(bench.preferences), window_(window), scanSeries_(options.scanSeries) {
    for (const std::string& ending : options.volumeEndings) volumeEndings_ << toQt(ending);
    // The File menu, whose rows are in input/Bindings.cpp.
    bench.on(Action::OpenFolder,
             [this] { askForFolder("Open a folder of volumes", [this](const Path& folder) { open(folder); }); });
    offerImports(bench);
    offerPatientFiles(bench);
    bench.on(Action::ChooseReader, [this] { chooseReader(); });
    offerArchives(bench, options.archives);
    bench.on(Action::OpenFile, [this] {
        askForFile("Open a volume", filterFor("Volumes", dicomEndings), [this](const Path& file) { open(file); });
    });
    bench.on(Action::AddVolumes, [this] { chooseVolumes(); });
    bench.on(Action::SaveAs, [this] { saveAs({}); });
    bench.on(Action::ImportLabels, [this] {
        askForFile("Import label names", labelTables, [this](const Path& file) { session_.send(ImportLabels{file}); });
    });
    bench.on(Action::ExportLabels, [this] {
        askWhereToSave("Export label names", {{"ITK-SNAP", {".txt", ".label"}}, {"Slicer", {".ctbl"}}}, "labels",
                       [this](const Path& file) {
                           write([file](Replace replace) { return ExportLabels{file, replace}; }, Replace::Nothing,
                                 [this, file] { sayItIsSaved(file); });
                       });
    });
    bench.on(Action::ExportMeasures, [this, &bench] {
        askWhereToSave(
            "Export the measurements of every submitted case", {{"CSV", {".csv"}}}, "measurements",
            [this, &bench](const Path& file) {
                const int channel = bench.display.channel();
                const bool fused = bench.petImage().fused && isPet(bench.petImage().image);
                write([=](Replace replace) { return ExportMeasures{file, fused ? 0 : channel, replace, fused}; },
                      Replace::Nothing, {});
            });
    });

    bench.on(Action::ExportReport, [this, &bench] {
        askWhereToSave("Export a report of this case", {{"PDF", {".pdf"}}, {"DICOM structured report", {".dcm"}}},
                       nameFor("_report"), [this, &bench](const Path& file) {
                           write([file, channel = bench.display.channel()](
                                     Replace replace) { return ExportReport{file, channel, replace}; },
                                 Replace::Nothing, [this, file] { sayItIsSaved(file); });
                       });
    });

    bench.on(Action::Save, [this] { save(); });
    bench.on(Action::Fuse, [this] {
        askForFile("Fuse an image", filterFor("Volumes", dicomEndings),
                   [this](const Path& file) { session_.send(LoadFusion{file}); });
    });
    session_.caseOpened.connect([this] { savedFile_.clear(); });
    follow([this] { copyIsCurrent_ = false; }, session_.caseOpened, session_.maskChanged);
    session_.exportProgressed.connect([this](const ExportProgressed& progress) {
        if (!progress.failure.empty()) return session_.failed(progress.failure);
        if (progress.finished)
            session_.noticed("Saved " + countOf(progress.cases, "submitted case").toStdString() + " in " +
                             progress.file.string());
    });
}

void FileFlow::open(const Path& path, const std::function<void()>& opened) {
    protectEdits([this, path, opened] {
        const bool discards = wouldLoseEdits();  // Then the user has just given them up.
        session_.send(
            isFolder(path)
                ? Command(OpenStudy{.folder = path, .resume = true, .discardsHeldEdits = discards, .reader = reader_})
                : Command(OpenImage{.image = path, .discardsHeldEdits = discards}),
            [=, this](bool succeeded) {
                if (!succeeded) return;
                folder_ = path.parent_path();
                preferences_.noteOpened(path);
                if (opened) opened();
            });
    });
}

void FileFlow::drop(const std::vector<Path>& paths) {
    const bool one = paths.size() == 1;
    if (one && (!session_.study() || isFolder(paths.front()))) return open(paths.front());
    if (!session_.study())
        return session_.noticed("To open several volumes as a study, drop the folder that holds them.");
    const QString name = one ? toQt(paths.front().filename().string()) : countOf(paths.size(), "file");
    QMessageBox* question = makeQuestion(window_, "Add to the study", QString("Copy %1 into this study?").arg(name),
                                         one ? QMessageBox::Yes | QMessageBox::Open : QMessageBox::Yes);
    question->button(QMessageBox::Yes)->setText("Add to the study");
    if (one) question->button(QMessageBox::Open)->setText("Open it alone");
    QObject::connect(question, &QMessageBox::finished, [this, paths](int answer) {
        if (answer == QMessageBox::Yes) session_.send(AddVolumes{paths});
        if (answer == QMessageBox::Open) open(paths.front());
    });
    question->open();
}

bool FileFlow::wouldLoseEdits() const {
    if (session_.stored()) return false;
    return !session_.study() || (!session_.storageProblem().empty() && !(copyIsCurrent_ && session_.idle()));
}

void FileFlow::protectEdits(const std::function<void()>& proceed) {
    if (!wouldLoseEdits()) {
        proceed();
        return;
    }
    QMessageBox* question = makeQuestion(window_, "Unsaved labels",
                                         QString("Your labels for %1 are not saved.").arg(toQt(session_.caseId())),
                                         QMessageBox::Save | QMessageBox::Discard);
    question->button(QMessageBox::Save)->setText("Save as…");
    question->button(QMessageBox::Discard)->setText("Discard them");
    QObject::connect(question, &QMessageBox::finished, [this, proceed](int answer) {
        if (answer == QMessageBox::Discard) proceed();
        // Edits can be made while the file is written, so look again.
        if (answer == QMessageBox::Save) saveAs([this, proceed] { protectEdits(proceed); });
    });
    question->open();
}

QFileDialog* FileFlow::makeDialog(const QString& title, const QString& filter, const Chosen& chosen) {
    auto* dialog = new QFileDialog(window_, title, toQt(folder_.string()), filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setOption(QFileDialog::HideNameFilterDetails);  // The endings would be wider than the screen.
    if (chosen)
        QObject::connect(dialog, &QFileDialog::fileSelected,
                         [chosen](const QString& file) { chosen(file.toStdString()); });
    return dialog;
}

void FileFlow::askForFile(const QString& title, const QString& filter, const Chosen& chosen) {
    QFileDialog* dialog = makeDialog(title, filter, chosen);
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->open();
}

void FileFlow::askWhereToSave(const QString& title, std::vector<FileFormat> formats, const Path& name,
                              const Chosen& chosen) {
    (new SaveDialog(window_, title, folder_ / name, std::move(formats), chosen))->open();
}

QString FileFlow::filterFor(const QString& name, const QStringList& more) const {
    return FileFormat{name, volumeEndings_ + more}.filter() + ";;All files (*)";
}

void FileFlow::write(const std::function<Command(Replace)>& command, Replace allowed,
                     const std::function<void()>& written) {
    const auto finished = [written](bool succeeded) {
        if (succeeded && written) written();
    };
    const auto refused = [=, this, meantFor = std::weak_ptr(session_.shown())](const std::string& cause) {
        askToReplace(window_, toQt(cause), [=, this] {
            if (meantFor.lock() != session_.shown() || !session_.send(command(Replace::Anything), finished))
                session_.failed("Nothing was written, since the case has changed.");
        });
    };
    session_.send(command(allowed), finished, refused);
}

Path FileFlow::nameFor(const char* ending) const {
    const Path name = session_.caseId();
    const Path stem = session_.study() ? name : (name.extension() == ".gz" ? name.stem() : name).stem();
    return stem.string() + ending;
}

void FileFlow::sayItIsSaved(const Path& file) { session_.noticed("Saved " + file.string()); }

void FileFlow::askForFolder(const QString& title, const Chosen& chosen) {
    QFileDialog* dialog = makeDialog(title, {}, chosen);
    dialog->setFileMode(QFileDialog::Directory);
    dialog->open();
}

void FileFlow::chooseVolumes() {
    QFileDialog* dialog = makeDialog("Copy volumes into the study", filterFor("Volumes"), {});
    dialog->setFileMode(QFileDialog::ExistingFiles);
    QObject::connect(dialog, &QFileDialog::filesSelected, [this](const QStringList& chosen) {
        AddVolumes add;
        for (const QString& file : chosen) add.files.emplace_back(file.toStdString());
        session_.send(std::move(add));
    });
    dialog->open();
}

void FileFlow::save() {
    if (session_.study() && session_.storageProblem().empty()) {
        session_.noticed("In a study, every edit is saved as you make it.");
    } else if (savedFile_.empty()) {
        saveAs({});
    } else {
        saveTo(savedFile_, Replace::OwnOutput, {});
    }
}

void FileFlow::saveAs(const std::function<void()>& saved) {
    if (!session_.acceptsEdits()) return;
    std::vector<FileFormat> formats{{"NIfTI", {".nii.gz", ".nii"}},
                                    {"Slicer segmentation", {".seg.nrrd"}},
                                    {"NRRD", {".nrrd", ".nhdr"}},
                                    {"MetaImage", {".mha", ".mhd"}}};
    if (!session_.shown()->layers().isAllShared()) std::swap(formats[0], formats[1]);
    askWhereToSave("Save the labels", std::move(formats), savedFile_.empty() ? nameFor("_labels") : savedFile_,
                   [this, saved](const Path& file) { saveTo(file, Replace::Nothing, saved); });
}

void FileFlow::saveTo(const Path& file, Replace allowed, const std::function<void()>& saved) {
    write([file](Replace replace) { return Save{file, replace}; }, allowed,
          [this, file, saved] {
              savedFile_ = file;
              copyIsCurrent_ = true;
              sayItIsSaved(file);
              if (saved) saved();
          });
}

void FileFlow::offerImports(Workbench& bench) {
    bench.on(Action::ImportDicom, [this] {
        askForFolder("Choose a folder of DICOM files", [this](const Path& folder) {
            if (session_.study()) return importDicom(folder, session_.study()->folder);
            askForFolder("Choose a folder for the new study",
                         [this, folder](const Path& study) { importDicom(folder, study); });
        });
    });
    const Chosen startImport = [this](const Path& path) { importSegmentation({path}); };
    bench.on(Action::ImportSegmentation,
             [=, this] { askForFile("Import a segmentation", filterFor("Segmentations", {".dcm"}), startImport); });
    bench.on(Action::ImportMasks,
             [=, this] { askForFolder("Choose a folder with a mask for each structure", startImport); });
    bench.on(Action::ExportSegmentation, [this] {
        askWhereToSave("Export the segmentation", exported, nameFor("_labels"), [this](const Path& file) {
            write([file](Replace replace) { return ExportSegmentation{file, replace}; }, Replace::Nothing,
                  [this, file] { sayItIsSaved(file); });
        });
    });
    bench.on(Action::ExportMasks, [this] {
        askForFolder("Choose where to make the folder of masks", [this](const Path& within) {
            const Path folder = within / nameFor("_masks") / "";
            write([folder](Replace replace) { return ExportSegmentation{folder, replace}; }, Replace::Nothing,
                  [this, folder] { sayItIsSaved(folder); });
        });
    });
    bench.on(Action::ImportModel, [this] {
        askForFile("Import a model; for a bundle, choose its models/model.pt", models,
                   [this](const Path& file) { importModel(file); });
    });
}

void FileFlow::offerPatientFiles(Workbench& bench) {
    bench.on(Action::ImportRegistration, [this] {
        askForFile("Choose a DICOM registration object", "All files (*)",
                   [this](const Path& file) { session_.send(AlignFused{file}); });
    });
    bench.on(Action::ExportChannels, [this] {
        askForFolder("Choose the study that gets this case, with the fused image as a channel",
                     [this](const Path& study) {
                         write([study](Replace replace) { return ExportChannels{study, {}, replace}; },
                               Replace::Nothing, [this, study] { sayItIsSaved(study); });
                     });
    });
    bench.on(Action::ExportHistory, [this] {
        askWhereToSave("Export the history of this case", {{"CSV", {".csv"}}}, nameFor("_history"),
                       [this](const Path& file) {
                           write([file](Replace replace) { return ExportHistory{file, replace}; }, Replace::Nothing,
                                 [this, file] { sayItIsSaved(file); });
                       });
    });
}

void FileFlow::chooseReader() {
    auto* question = new QInputDialog(window_);
    question->setObjectName("readerName");
    question->setAttribute(Qt::WA_DeleteOnClose);
    question->setWindowTitle("Work as another reader");
    question->setLabelText(
        "Your name. Each reader has their own labels, and does not see the others'.\nLeave it empty to work as the "
        "study's first reader.");
    question->setTextValue(session_.study() ? toQt(session_.study()->reader) : "");
    QObject::connect(question, &QInputDialog::textValueSelected, [this](const QString& name) {
        reader_ = name.trimmed().toStdString();
        if (session_.study()) open(session_.study()->folder);
    });
    question->open();
}

void FileFlow::importDicom(const Path& folder, const Path& study) {
    auto* picker = new SeriesPicker(window_, scanSeries_, folder, study);
    picker->added.connect(std::bind_front(&FileFlow::openAdded, this, study));
    picker->open();
}

void FileFlow::openAdded(const Path& study, const std::vector<std::string>& caseIds) {
    if (!session_.study() || session_.study()->folder != study) return open(study);
    session_.send(RescanStudy{});
    session_.send(OpenCase{caseIds.front()});
}

void FileFlow::offerArchives(Workbench& bench, const ArchiveServices& archives) {
    const Chosen pullInto = [this, archives](const Path& study) {
        auto* dialog = new PullDialog(window_, preferences_, archives, study);
        dialog->added.connect(std::bind_front(&FileFlow::openAdded, this, study));
        dialog->open();
    };
    bench.on(Action::GetFromArchive, [this, pullInto] {
        if (session_.study()) return pullInto(session_.study()->folder);
        askForFolder("Choose a folder for the new study", pullInto);
    });
    bench.on(Action::SendToArchive, [this, archives] { new SendDialog(window_, session_, preferences_, archives); });
}

void FileFlow::importSegmentation(const ImportSegmentation& command) {
    session_.send(command, {}, [this, command](const std::string& cause) { askAboutOtherLabels(command, cause); });
}

void FileFlow::askAboutOtherLabels(const ImportSegmentation& command, const std::string& cause) {
    QMessageBox* question = makeQuestion(window_, "Other labels are in the way", toQt(cause), QMessageBox::NoButton);
    question->setInformativeText("The import can be undone. Labels that are let overlap stay so.");
    offerImport(*question, "Let them overlap", {command.file, command.overlap, OtherLabels::Overlap});
    offerImport(*question, "Take those voxels", {command.file, command.overlap, OtherLabels::Replace});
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
        "Leave this empty for a bundle, an nnU-Net or a Limn model.");
    question->setOkButtonText("Import");
    QObject::connect(question, &QInputDialog::textValueSelected, [this, file](const QString& labels) {
        session_.send(ImportModel{file, labels.toStdString()}, [this, file](bool succeeded) {
            if (succeeded) session_.noticed(file.filename().string() + " is now the study's model.");
        });
    });
    question->open();
}

}  // namespace limn::ui
