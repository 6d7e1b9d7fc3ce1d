#include "ui/widgets/Popups.h"

#include <algorithm>

#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

/// Above the button if there is room, else below it, and within the window.
QPoint placeFor(QSize size, const QWidget& button) {
    constexpr int gap = 6;
    const QRect within = button.window()->geometry().adjusted(gap, gap, -gap, -gap);
    const QRect anchor(button.mapToGlobal(QPoint()), button.size());
    const int above = anchor.top() - gap - size.height();
    const int top = above >= within.top() ? above : anchor.bottom() + gap;
    return {std::max(within.left(), std::min(anchor.center().x() - size.width() / 2, within.right() - size.width())),
            std::max(within.top(), std::min(top, within.bottom() - size.height()))};
}

}  // namespace

QToolButton* makeMenuButton(const char* name, const QString& text, const char* icon,
                            const std::function<void(QMenu&)>& fill) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setText(text);
    button->setIcon(theme::icon(icon));
    button->setIconSize({18, 18});
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setFocusPolicy(Qt::TabFocus);
    auto* menu = new QMenu(button);
    QObject::connect(menu, &QMenu::aboutToShow, [menu, fill] {
        qDeleteAll(menu->findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
        menu->clear();
        menu->setAttribute(Qt::WA_NoMouseReplay);  // On a slice, the click that closes it would edit the mask.
        fill(*menu);
    });
    button->setMenu(menu);
    return button;
}

void addItem(QMenu& menu, Workbench& bench, Action action, std::optional<bool> ticked) {
    const Binding& binding = bindingFor(action);
    const QString firstKey = bench.keys().describeFirst(action);
    addItem(menu, binding.name + ('\t' + firstKey), [&bench, action] { bench.trigger(action); }, ticked);
    QAction* item = menu.actions().constLast();
    item->setEnabled(bench.isPossible(action));
    if (!ticked) item->setIcon(theme::icon(binding.icon));
}

void addItem(QMenu& menu, QString text, const std::function<void()>& chosen, std::optional<bool> ticked) {
    QAction* item = menu.addAction(text.replace("&", "&&"), chosen);
    item->setCheckable(ticked.has_value());
    item->setChecked(ticked.value_or(false));
}

void addPopover(QAbstractButton* button, QWidget* content) {
    QWidget* popover = makePanel("popover");
    popover->setParent(button, Qt::Popup);
    popover->setAttribute(Qt::WA_NoMouseReplay);  // On a slice, the click that closes it would edit the mask.
    layColumn(popover, {content}, {12, 12, 12, 12})->setSizeConstraint(QLayout::SetFixedSize);
    QObject::connect(button, &QAbstractButton::clicked, [=] {
        popover->ensurePolished();
        popover->move(placeFor(popover->sizeHint(), *button));
        popover->show();
    });
}

}  // namespace limn::ui
