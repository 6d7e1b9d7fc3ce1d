#pragma once

#include <QStringList>
#include <filesystem>
#include <functional>

#include "ui/state/WindowOptions.h"
#include "ui/state/Workbench.h"

class QFileDialog;
class QMessageBox;
class QPushButton;
class QWidget;

namespace limn::ui {

struct FileFormat;

/// Opening and saving, with their dialogs. None of them stops the event loop.
class FileFlow {
public:
    FileFlow(Workbench& bench, QWidget* window, const WindowOptions& options);

    /// A study's folder, or one volume.
    void open(const std::filesystem::path& path, const std::function<void()>& opened = {});

    /// What was dropped on the window.
    void drop(const std::vector<std::filesystem::path>& paths);

    /// A lone volume's edits live in memory, and so do a study's while it cannot be written.
    [[nodiscard]] bool wouldLoseEdits() const;
    /// Calls `proceed` once the user has saved those edits or given them up.
    void protectEdits(const std::function<void()>& proceed);

private:
    using Chosen = std::function<void(const std::filesystem::path&)>;

    QFileDialog* makeDialog(const QString& title, const QString& filter, const Chosen& chosen);
    void askForFile(const QString& title, const QString& filter, const Chosen& chosen);
    void askWhereToSave(const QString& title, std::vector<FileFormat> formats, const std::filesystem::path& name,
                        const Chosen& chosen);
    void askForFolder(const QString& title, const Chosen& chosen);
    /// A dialog's filter for the volumes that Limn reads, and for those `more` endings.
    [[nodiscard]] QString filterFor(const QString& name, const QStringList& more = {}) const;
    /// Sends the command. If that would replace a file, it asks first, and sends it again.
    void write(const std::function<Command(Replace)>& command, Replace allowed, const std::function<void()>& written);
    /// The case's name and this ending, without a format's. It is never the image's own.
    [[nodiscard]] std::filesystem::path nameFor(const char* ending) const;
    void sayItIsSaved(const std::filesystem::path& file);

    /// What comes from other programs, and goes to them.
    void offerImports(Workbench& bench);
    void offerPatientFiles(Workbench& bench);
    void chooseReader();
    void importDicom(const std::filesystem::path& folder, const std::filesystem::path& study);
    void offerArchives(Workbench& bench, const ArchiveServices& archives);
    void openAdded(const std::filesystem::path& study, const std::vector<std::string>& caseIds);
    void importSegmentation(const ImportSegmentation& command);
    void askAboutOtherLabels(const ImportSegmentation& command, const std::string& cause);
    QPushButton* offerImport(QMessageBox& question, const char* choice, const ImportSegmentation& command);
    void importModel(const std::filesystem::path& file);

    void chooseVolumes();
    void save();
    void saveAs(const std::function<void()>& saved);
    void saveTo(const std::filesystem::path& file, Replace allowed, const std::function<void()>& saved);

    Session& session_;
    Preferences& preferences_;
    QWidget* window_;
    ScanSeries scanSeries_;
    QStringList volumeEndings_;
    std::filesystem::path folder_;       ///< Where the dialogs start.
    std::filesystem::path savedFile_;    ///< Where the open case was last saved.
    bool copyIsCurrent_ = false;         ///< That file has every edit.
    std::optional<std::string> reader_;  ///< Once the user has chosen one.
};

}  // namespace limn::ui
