#include "ui/widgets/RowList.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <utility>

#include "ui/theme/Text.h"
#include "ui/theme/Theme.h"

namespace limn::ui {
namespace {

constexpr int lineHeight = 26, pictureSide = 40, buttonWidth = 22;

}  // namespace

/// The list paints its own rows, so this is for scrolling and for screen readers.
class RowList::Model : public QAbstractListModel {
public:
    explicit Model(RowList* list) : QAbstractListModel(list), list_(*list) {}

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : list_.count();
    }
    [[nodiscard]] QVariant data(const QModelIndex& at, int role) const override {
        if (role == Qt::SizeHintRole) return QSize(1, list_.rowHeight());
        if (role == Qt::AccessibleDescriptionRole) return list_.rows_[at.row()].detail;
        return role == Qt::DisplayRole ? list_.rows_[at.row()].text : QVariant();
    }
    using QAbstractListModel::beginResetModel, QAbstractListModel::endResetModel;

private:
    const RowList& list_;
};

RowList::RowList(const char* name, const QString& title) : model_(new Model(this)) {
    setObjectName(name);
    setAccessibleName(title);
    setModel(model_);
    setFocusPolicy(Qt::TabFocus);
    setSelectionMode(NoSelection);
    setUniformItemSizes(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    setMinimumHeight(2 * lineHeight);
}

void RowList::setRows(std::vector<Row> rows) {
    if (rows == rows_) return;
    const auto currentRowOf = [](const std::vector<Row>& all) {
        return static_cast<int>(std::ranges::find(all, true, &Row::current) - all.begin());
    };
    const bool resized = rows.size() != rows_.size();
    const int focused = currentIndex().row();
    if (resized) model_->beginResetModel();
    const int before = currentRowOf(std::exchange(rows_, std::move(rows))), now = currentRowOf(rows_);
    if (resized) model_->endResetModel();
    if (resized && hasFocus()) setCurrentIndex(model_->index(std::min(focused, count() - 1)));
    if ((now != before || resized) && now < count())
        for (const int row : {std::min(now + 1, count() - 1), now})
            scrollTo(model_->index(row));  // And what comes next.
    viewport()->update();
}

void RowList::setPlaceholder(const QString& text) {
    if (std::exchange(placeholder_, text) != text) viewport()->update();
}

void RowList::showPictures(std::function<QImage(int)> pictureOf) { pictureOf_ = std::move(pictureOf); }

int RowList::rowHeight() const { return pictureOf_ ? pictureSide + 6 : lineHeight; }

QRect RowList::rowRect(int row) const {
    return {0, visualRect(model_->index(row)).top(), viewport()->width(), rowHeight()};
}

QRect RowList::buttonRect(int row, int button) const {
    const int fromRight = static_cast<int>(rows_[row].buttons.size()) - button;
    return {viewport()->width() - 2 - fromRight * buttonWidth, rowRect(row).top(), buttonWidth, rowHeight()};
}

int RowList::buttonAt(int row, QPoint at) const {
    for (int button = 0; button < std::ssize(rows_[row].buttons); ++button)
        if (buttonRect(row, button).contains(at)) return button;
    return -1;
}

void RowList::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    painter.setRenderHint(QPainter::Antialiasing);
    if (rows_.empty()) {
        painter.setPen(theme::muted);
        painter.drawText(viewport()->rect().adjusted(6, 4, -6, 0), Qt::AlignTop | Qt::TextWordWrap, placeholder_);
    }
    const int first = std::max(0, indexAt({0, 0}).row());
    const int end = std::min(count(), first + viewport()->height() / rowHeight() + 2);
    for (int index = first; index < end; ++index) paintRow(painter, index);
    if (const int row = currentIndex().row(); hasFocus() && row >= 0) {
        const bool onButton = focusedButton_ >= 0 && focusedButton_ < std::ssize(rows_[row].buttons);
        painter.setPen(theme::text);
        painter.setBrush(Qt::NoBrush);
        painter.drawRoundedRect(
            QRectF(onButton ? buttonRect(row, focusedButton_) : rowRect(row)).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
    }
}

void RowList::resizeEvent(QResizeEvent* event) {
    QListView::resizeEvent(event);
    scrollTo(model_->index(static_cast<int>(std::ranges::find(rows_, true, &Row::current) - rows_.begin())));
}

void RowList::paintRow(QPainter& painter, int index) const {
    const Row& row = rows_[index];
    const QRect whole = rowRect(index);
    const auto iconWithin = [](const QRect& cell) { return QRect(cell.left() + 3, cell.center().y() - 7, 16, 16); };
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme::selected);
    if (row.current) painter.drawRoundedRect(whole, 4, 4);
    for (int button = 0; button < std::ssize(row.buttons); ++button) {
        painter.setOpacity(row.buttons[button].faint ? 0.4 : 1);
        theme::icon(row.buttons[button].icon).paint(&painter, iconWithin(buttonRect(index, button)));
    }
    painter.setOpacity(1);

    QRect words = whole.adjusted(27, 0, -7 - static_cast<int>(row.buttons.size()) * buttonWidth, 0);
    QRect lead = iconWithin(whole.translated(2, 0)), detail = words;
    if (pictureOf_) {
        paintPicture(painter, index, {whole.topLeft() + QPoint(3, 3), QSize(pictureSide, pictureSide)});
        words.setLeft(pictureSide + 10);
        words.adjust(0, 3, 4, -rowHeight() / 2);
        lead = {words.left() - 2, words.bottom() + 3, 15, 15};
        detail = {QPoint(lead.right() + 4, lead.top()), QPoint(words.right(), lead.bottom())};
    }
    if (row.icon.isEmpty()) {
        painter.setBrush(row.swatch);
        painter.drawRoundedRect(lead.adjusted(2, 2, -2, -2), 3, 3);
    } else {
        theme::icon(row.icon).paint(&painter, lead);
    }

    painter.setFont(theme::font(11));
    painter.setPen(theme::muted);
    painter.drawText(detail, (pictureOf_ ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(row.detail.simplified(), Qt::ElideRight, detail.width()));
    const int room = words.width() - (pictureOf_ ? 0 : painter.fontMetrics().horizontalAdvance(row.detail) + 4);
    painter.setFont(theme::font(13));
    painter.setPen(theme::text);
    painter.drawText(words, Qt::AlignVCenter | Qt::TextSingleLine,
                     painter.fontMetrics().elidedText(row.text, Qt::ElideMiddle, room));
}

void RowList::paintPicture(QPainter& painter, int index, const QRect& place) const {
    painter.fillRect(place, Qt::black);
    const QImage picture = pictureOf_(index);
    if (picture.isNull()) return;
    QRect fitted({}, picture.size().scaled(place.size(), Qt::KeepAspectRatio).expandedTo({1, 1}));
    fitted.moveCenter(place.center());
    painter.drawImage(
        fitted, picture.scaled(fitted.size() * devicePixelRatio(), Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
}

void RowList::keyPressEvent(QKeyEvent* event) {
    const int row = currentIndex().row();
    if (row < 0 && count() > 0) setCurrentIndex(model_->index(0));
    if (row < 0 || (event->modifiers() & ~Qt::KeypadModifier) != 0) return event->ignore();
    const int lastButton = static_cast<int>(rows_[row].buttons.size()) - 1;
    focusedButton_ = std::min(focusedButton_, lastButton);
    viewport()->update();
    switch (event->key()) {
        case Qt::Key_Up:
        case Qt::Key_Down:
            focusedButton_ = -1;
            return setCurrentIndex(
                model_->index(std::clamp(row + (event->key() == Qt::Key_Up ? -1 : 1), 0, count() - 1)));
        case Qt::Key_Left:
        case Qt::Key_Right:
            focusedButton_ = std::clamp(focusedButton_ + (event->key() == Qt::Key_Left ? -1 : 1), -1, lastButton);
            return;
        case Qt::Key_Space:
        case Qt::Key_Return:
        case Qt::Key_Enter:
            return focusedButton_ < 0 ? rowClicked(row) : buttonClicked(row, focusedButton_);
        default:
            event->ignore();
    }
}

void RowList::mousePressEvent(QMouseEvent* event) {
    window()->setFocus();
    const int row = indexAt(event->pos()).row();
    if (row >= 0 && event->button() == Qt::RightButton) rowRightClicked(row);
    if (row < 0 || event->button() != Qt::LeftButton) return;
    if (const int button = buttonAt(row, event->pos()); button >= 0) {
        buttonClicked(row, button);
    } else {
        rowClicked(row);
    }
}

void RowList::mouseDoubleClickEvent(QMouseEvent* event) {
    const int row = indexAt(event->pos()).row();
    if (row >= 0 && buttonAt(row, event->pos()) < 0) {
        rowDoubleClicked(row);
    } else {
        mousePressEvent(event);
    }
}

bool RowList::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QListView::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    if (const int row = indexAt(help->pos()).row(); row >= 0) {
        const int button = buttonAt(row, help->pos());
        const QString own = rows_[row].tip.isEmpty() ? rows_[row].text : rows_[row].tip;
        QToolTip::showText(help->globalPos(), plainTip(button < 0 ? own : rows_[row].buttons[button].tip), this);
    }
    return true;
}

}  // namespace limn::ui
