#pragma once

#include <QDialog>
#include <QFormLayout>

#include "ui/state/Workbench.h"

// Each dialog is one file. None stops the event loop.
namespace limn::ui {

void showHelp(Workbench& bench, QWidget* parent);
void showCommandSearch(Workbench& bench, QWidget* parent);
void showKeyEditor(Workbench& bench, QWidget* parent);
void showPresetEditor(Workbench& bench, QWidget* parent);
void showAbout(QWidget* parent);
void showDeriveDialog(Workbench& bench, QWidget* parent);
void showLabelDialog(Workbench& bench, QWidget* parent);
void showSuvDialog(Workbench& bench, QWidget* parent);
/// Action::FindUptake shows it. It stays beside the work.
void addUptakeList(Workbench& bench, QWidget* parent);
/// Action::Measure shows it. It stays beside the work, and follows the edits.
void addMeasurements(Workbench& bench, QWidget* parent);
/// A part of that. It is hidden while the case has none.
[[nodiscard]] QWidget* makeKeyImageList(Workbench& bench);

/// It is deleted when it is closed, so nothing in it may listen to the bench.
[[nodiscard]] inline QDialog* makePassingDialog(const char* name, const QString& title, QWidget* parent) {
    auto* dialog = new QDialog(parent);
    dialog->setObjectName(name);
    dialog->setWindowTitle(title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    return dialog;
}

/// Shows a dialog that stays beside the work. At first it lies at the lower right, over the 3D view and not the slices.
inline void showBeside(QDialog& dialog) {
    constexpr QPoint margin(260, 70);
    if (const QWidget* window = dialog.parentWidget(); !dialog.testAttribute(Qt::WA_Moved))
        dialog.move(window->mapToGlobal(window->rect().bottomRight() - margin - dialog.rect().bottomRight()));
    dialog.show();
    dialog.raise();
}

/// Lays out a form over Cancel and a button that calls `command`. The dialog closes once the engine has done that, and
/// else stays, with what was typed.
void finishForm(QDialog& dialog, QFormLayout* form, const QString& button, Session& session,
                const std::function<Command()>& command);

}  // namespace limn::ui
