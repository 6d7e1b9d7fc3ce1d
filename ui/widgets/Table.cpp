#include "ui/widgets/Table.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>
#include <algorithm>
#include <utility>

#include "ui/theme/Text.h"

namespace limn::ui {
namespace {

constexpr int barRole = Qt::UserRole;

class BarDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const QVariant share = index.data(barRole);
        if (!share.isValid()) return;
        QRect bar(option.rect.left() + 6, option.rect.center().y() - 3, option.rect.width() - 12, 8);
        painter->fillRect(bar, theme::raised);
        bar.setWidth(static_cast<int>(std::ceil(bar.width() * std::clamp(share.toDouble(), 0.0, 1.0))));
        painter->fillRect(bar, index.data(Qt::ForegroundRole).value<QBrush>());
    }
};

}  // namespace

Table::Table(const char* name, const QString& title, std::vector<Column> all) : columns_(std::move(all)) {
    setObjectName(name);
    setAccessibleName(title);
    setFocusPolicy(Qt::TabFocus);
    setSelectionMode(NoSelection);
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setAutoScroll(false);
    setItemDelegate(new BarDelegate(this));
    setColumnCount(static_cast<int>(columns_.size()));
    header()->setStretchLastSection(false);
    header()->setSectionsMovable(false);
    for (int index = 0; index < columnCount(); ++index) {
        const Column& column = columns_[index];
        headerItem()->setText(index, column.heading);
        headerItem()->setTextAlignment(index, column.alignment | Qt::AlignVCenter);
        header()->setSectionResizeMode(index, column.width > 0 ? QHeaderView::Fixed : QHeaderView::Stretch);
        if (column.width > 0) header()->resizeSection(index, column.width);
    }
}

void Table::keyPressEvent(QKeyEvent* event) {
    const bool clicks =
        event->key() == Qt::Key_Space || event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    if (!clicks || currentItem() == nullptr) return QTreeWidget::keyPressEvent(event);
    Q_EMIT clicked(currentIndex());
}

void Table::setRows(const std::vector<Row>& rows) {
    while (topLevelItemCount() > std::ssize(rows)) delete takeTopLevelItem(topLevelItemCount() - 1);
    while (topLevelItemCount() < std::ssize(rows)) new QTreeWidgetItem(this);
    for (int row = 0; row < topLevelItemCount(); ++row) {
        QTreeWidgetItem& item = *topLevelItem(row);
        for (int column = 0; column < columnCount(); ++column) {
            const Cell cell = column < std::ssize(rows[row]) ? rows[row][column] : Cell{};
            item.setText(column, cell.text);
            item.setToolTip(column, columns_[column].alignment == Qt::AlignLeft ? plainTip(cell.text) : QString());
            item.setTextAlignment(column, columns_[column].alignment | Qt::AlignVCenter);
            item.setForeground(column, cell.colour);
            item.setData(column, barRole, cell.bar ? QVariant(*cell.bar) : QVariant());
        }
    }
}

}  // namespace limn::ui
