#pragma once

#include <QTreeWidget>
#include <optional>
#include <vector>

#include "ui/theme/Theme.h"

namespace limn::ui {

/// Columns of plain text, figures and bars.
class Table : public QTreeWidget {
public:
    struct Column {
        QString heading{};
        int width = 0;  ///< 0 takes the room that is left.
        Qt::Alignment alignment = Qt::AlignLeft;
    };
    struct Cell {
        QString text{};
        QColor colour = theme::text;
        std::optional<double> bar{};  ///< From 0 to 1, drawn in place of the text.
    };
    using Row = std::vector<Cell>;

    Table(const char* name, const QString& title, std::vector<Column> all);

    /// Keeps the scroll position.
    void setRows(const std::vector<Row>& rows);

protected:
    /// Qt's own would make the first row current, which buttons would take for the user's choice.
    void focusInEvent(QFocusEvent* /*event*/) override { viewport()->update(); }
    /// Enter and Space click the current row.
    void keyPressEvent(QKeyEvent* event) override;

private:
    std::vector<Column> columns_;
};

}  // namespace limn::ui
