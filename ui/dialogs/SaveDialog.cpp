#include "ui/dialogs/SaveDialog.h"

#include <QLineEdit>
#include <QSaveFile>
#include <algorithm>
#include <utility>

#include "ui/widgets/Controls.h"

namespace limn::ui {

SaveDialog::SaveDialog(QWidget* parent, const QString& title, const std::filesystem::path& suggested,
                       std::vector<FileFormat> formats, std::function<void(const std::filesystem::path&)> chosen)
    : QFileDialog(parent, title, toQt(suggested.parent_path().string())), formats_(std::move(formats)) {
    setAttribute(Qt::WA_DeleteOnClose);
    // A desktop's own dialog would not let the name follow the format.
    setOptions(DontUseNativeDialog | DontConfirmOverwrite);
    setAcceptMode(AcceptSave);
    QStringList filters;
    for (const FileFormat& format : formats_) filters << format.filter();
    setNameFilters(filters);
    const QString name = toQt(suggested.filename().string());
    if (const FileFormat* format = formatOf(name)) selectNameFilter(format->filter());
    selectFile(inChosenFormat(name));

    connect(this, &QFileDialog::filterSelected, [this] {
        picked_ = true;
        auto* field = findChild<QLineEdit*>("fileNameEdit");
        if (!field->text().isEmpty()) field->setText(withoutEnding(field->text()) + chosenFormat().endings.front());
    });
    connect(this, &QFileDialog::fileSelected,
            [this, write = std::move(chosen)](const QString& file) { write(inChosenFormat(file).toStdString()); });
}

void SaveDialog::accept() {
    const QString file = selectedFiles().value(0);
    if (QFileInfo(file).isDir() || !inChosenFormat(file).isEmpty()) return QFileDialog::accept();
    const QString text = QString("%1 is a name for %2, but you chose %3. Change the name or the format.")
                             .arg(QFileInfo(file).fileName(), formatOf(file)->name, chosenFormat().name);
    QMessageBox* note = makeQuestion(this, "Which format?", text, QMessageBox::NoButton);
    note->setStandardButtons(QMessageBox::Ok);
    note->open();
}

const FileFormat* SaveDialog::formatOf(const QString& name) const {
    const FileFormat* best = nullptr;
    qsizetype longest = 0;
    for (const FileFormat& format : formats_)
        for (const QString& ending : format.endings)
            if (ending.size() > longest && name.endsWith(ending, Qt::CaseInsensitive)) {
                best = &format;
                longest = ending.size();
            }
    return best;
}

const FileFormat& SaveDialog::chosenFormat() const {
    const auto found = std::ranges::find(formats_, selectedNameFilter(), &FileFormat::filter);
    return found != formats_.end() ? *found : formats_.front();
}

// Part by part, since Qt has by then swapped the last one alone: a.seg.nrrd has become a.seg.dcm.
QString SaveDialog::withoutEnding(QString name) const {
    QStringList parts;
    for (const FileFormat& format : formats_) parts << format.endings.join("").split('.', Qt::SkipEmptyParts);
    while (name.contains('.') && parts.contains(name.section('.', -1), Qt::CaseInsensitive))
        name.truncate(name.lastIndexOf('.'));
    return name;
}

QString SaveDialog::inChosenFormat(const QString& name) const {
    const FileFormat *named = formatOf(name), &chosen = chosenFormat();
    const QString& ending = chosen.endings.front();
    if (named == nullptr) return name + ending;
    if (named == &chosen || !picked_) return name;
    // An RTSTRUCT that is called a.dcm becomes a.rtstruct.dcm.
    const QString stem = withoutEnding(name);
    return ending.endsWith(name.mid(stem.size()), Qt::CaseInsensitive) ? stem + ending : QString();
}

void askToReplace(QWidget* window, const QString& cause, const std::function<void()>& replace) {
    QMessageBox* question = makeQuestion(window, "Replace it?", cause, QMessageBox::Yes);
    question->setInformativeText("What is replaced cannot be brought back.");
    question->button(QMessageBox::Yes)->setText("Replace it");
    question->setDefaultButton(QMessageBox::Cancel);
    QObject::connect(question, &QMessageBox::finished, [replace](int answer) {
        if (answer == QMessageBox::Yes) replace();
    });
    question->open();
}

void askToSavePicture(const QImage& picture, Session& session, QWidget* window) {
    const auto chosen = [=, &session](const std::filesystem::path& file) {
        const auto write = [=, &session] {
            QSaveFile out(toQt(file.string()));
            if (out.open(QIODevice::WriteOnly) && picture.save(&out, "PNG") && out.commit())
                session.noticed("Saved " + file.string());
            else
                session.failed(file.string() + ": cannot be written: " + out.errorString().toStdString() + ".");
        };
        if (std::error_code absent; !std::filesystem::exists(file, absent)) return write();
        askToReplace(window, toQt(file.string()) + " exists already.", write);
    };
    (new SaveDialog(window, "Save the view", "view", {{"PNG picture", {".png"}}}, chosen))->open();
}

}  // namespace limn::ui
