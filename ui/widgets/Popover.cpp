#include "ui/widgets/Popover.h"

#include <algorithm>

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
