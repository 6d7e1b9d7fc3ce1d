#pragma once

#include <QFileDialog>
#include <filesystem>
#include <functional>
#include <vector>

#include "ui/state/Session.h"

namespace limn::ui {

struct FileFormat {
    QString name;
    QStringList endings;  ///< Such as ".nii.gz". A name that has none gets the first.

    /// For a file dialog: "NIfTI (*.nii.gz *.nii)".
    [[nodiscard]] QString filter() const { return name + " (*" + endings.join(" *") + ")"; }
};

/// Asks for a file to write, and keeps its ending and the chosen format in step, since the ending is what counts.
/// It leaves the question of replacing a file to askToReplace. It deletes itself once it is answered.
class SaveDialog : public QFileDialog {
public:
    /// `suggested` may lack its ending.
    SaveDialog(QWidget* parent, const QString& title, const std::filesystem::path& suggested,
               std::vector<FileFormat> formats, std::function<void(const std::filesystem::path&)> chosen);

    void accept() override;

private:
    /// By the longest ending that fits. Null if none does.
    [[nodiscard]] const FileFormat* formatOf(const QString& name) const;
    [[nodiscard]] const FileFormat& chosenFormat() const;
    [[nodiscard]] QString withoutEnding(QString name) const;
    /// Empty if the name and the format that the user has picked contradict each other.
    [[nodiscard]] QString inChosenFormat(const QString& name) const;

    std::vector<FileFormat> formats_;
    bool picked_ = false;  ///< Until the user picks a format, the ending that they type does.
};

/// Asks where, and writes it as a PNG.
void askToSavePicture(const QImage& picture, Session& session, QWidget* window);

/// `cause` names the file, and says what would be lost. Cancel is the default.
void askToReplace(QWidget* window, const QString& cause, const std::function<void()>& replace);

}  // namespace limn::ui
