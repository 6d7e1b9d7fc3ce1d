#pragma once

#include <QMenu>
#include <QToolButton>

#include "ui/state/Workbench.h"

namespace limn::ui {

/// `fill` makes the menu anew each time that it opens, so it needs to follow nothing.
[[nodiscard]] QToolButton* makeMenuButton(const char* name, const QString& text, const char* icon,
                                          const std::function<void(QMenu&)>& fill);
/// With the action's icon and keys, or with a tick if `ticked` is given.
void addItem(QMenu& menu, Workbench& bench, Action action, std::optional<bool> ticked = {});
/// For what has no action. `text` stays as it is.
void addItem(QMenu& menu, QString text, const std::function<void()>& chosen, std::optional<bool> ticked = {});

/// Makes the button show `content` over the window, until Esc or a click elsewhere. That click does nothing else.
void addPopover(QAbstractButton* button, QWidget* content);

}  // namespace limn::ui
