#pragma once

#include <QFileDialog>

#include "ui/runs/RunBoard.h"
#include "ui/widgets/Controls.h"

// The pages of the Runs window, and the small parts that they share.
namespace limn::ui {

inline constexpr QMargins pageMargins(16, 12, 16, 14);

/// Chooses a new run's options, and starts it. `dataset` is offered until the user names another.
[[nodiscard]] QWidget* makeRunForm(RunBoard& board, Setting<QString>& dataset);
/// The selected run, with the curves of the ticked ones.
[[nodiscard]] QWidget* makeRunPage(RunBoard& board);

/// Named after its text. `icon` may be null.
[[nodiscard]] QPushButton* makePushButton(const QString& text, const char* icon, const std::function<void()>& clicked);
/// Plain text that can be copied, and never widens the window: a line is cut off, and a paragraph wraps.
[[nodiscard]] QLabel* makeLine(const char* role, const char* name);
[[nodiscard]] QLabel* makeParagraph(const char* role, const char* name);
/// `mode` is AnyFile for a file to write, which gets `suffix`.
void choosePath(QWidget* parent, const QString& title, QFileDialog::FileMode mode, const QString& suffix,
                const std::function<void(const QString&)>& chosen);

}  // namespace limn::ui
