#pragma once

#include <QListView>
#include <functional>
#include <vector>

#include "ui/state/Signal.h"

namespace limn::ui {

/// A list of plain-text rows, each with an icon or a swatch, a detail and small buttons. Its owner says which is
/// current.
class RowList : public QListView {
public:
    struct Button {
        QString icon, tip;
        bool faint = true;
        bool operator==(const Button&) const = default;
    };
    struct Row {
        QString text, detail{}, icon{};
        QColor swatch{};  ///< Shown if there is no icon.
        std::vector<Button> buttons{};
        bool current = false;
        QString tip{};  ///< In place of its text.
        bool operator==(const Row&) const = default;
    };

    RowList(const char* name, const QString& title);

    void setRows(std::vector<Row> rows);
    [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
    [[nodiscard]] int count() const { return static_cast<int>(rows_.size()); }
    /// Gives each row a picture and two lines: its text, and below that its icon and its detail.
    /// `pictureOf` is asked only for the rows in sight, and may return a null image.
    void showPictures(std::function<QImage(int row)> pictureOf);
    /// Shown while there are no rows.
    void setPlaceholder(const QString& text);
    [[nodiscard]] QRect rowRect(int row) const;
    [[nodiscard]] QRect buttonRect(int row, int button) const;

    Signal<int> rowClicked, rowDoubleClicked, rowRightClicked;
    Signal<int, int> buttonClicked;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    /// Up and Down go to a row, Left and Right to one of its buttons, and Enter or Space clicks there.
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    class Model;

    void paintRow(QPainter& painter, int index) const;
    void paintPicture(QPainter& painter, int index, const QRect& place) const;
    [[nodiscard]] int rowHeight() const;
    [[nodiscard]] int buttonAt(int row, QPoint at) const;

    std::vector<Row> rows_;
    Model* model_;
    int focusedButton_ = -1;  ///< In the row that has the keyboard. -1 is the row itself.
    QString placeholder_;
    std::function<QImage(int)> pictureOf_;
};

}  // namespace limn::ui
