#include "ui/widgets/Menus.h"

#include "ui/theme/Theme.h"

namespace limn::ui {

QToolButton* makeMenuButton(const char* name, const QString& text, const char* icon,
                            const std::function<void(QMenu&)>& fill) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setText(text);
    button->setIcon(theme::icon(icon));
    button->setIconSize({18, 18});
    button->setToolButtonStyle(text.isEmpty() ? Qt::ToolButtonIconOnly : Qt::ToolButtonTextBesideIcon);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setFocusPolicy(Qt::NoFocus);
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
    const QString firstKey = bench.keys().describe(action).section("   ", 0, 0);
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

}  // namespace limn::ui
