#pragma once

#include <QBoxLayout>
#include <QLabel>
#include <QMessageBox>
#include <QPushButton>
#include <QToolButton>

#include "ui/state/Workbench.h"
#include "ui/theme/Text.h"

// Small parts of panels. Tab reaches each, but a click leaves the keyboard with the window. A `name` is for the theme
// and the tests, and a `title` for screen readers.
namespace limn::ui {

/// Always plain text.
[[nodiscard]] QLabel* makeLabel(const QString& text = {}, const char* role = "", const char* name = "");
[[nodiscard]] QLabel* makeWrappedLabel(const QString& text = {}, const char* role = "", const char* name = "");
/// Named after its action, with the action's keys in its tooltip.
[[nodiscard]] QToolButton* makeToolButton(Workbench& bench, Action action, bool withText = false);
[[nodiscard]] QPushButton* makeButton(Workbench& bench, Action action, bool primary = false);
/// Keeps the action's name and keys in the widget's tooltip.
void followKeys(Workbench& bench, Action action, QWidget& widget);
/// These three are for what has no action and no key.
[[nodiscard]] QPushButton* makeButton(const char* name, const QString& text, const std::function<void()>& clicked);
[[nodiscard]] QToolButton* makeSmallButton(const char* name, const QString& text, const char* icon = nullptr);
[[nodiscard]] QToolButton* makeIconButton(const char* name, const QString& title, const char* icon);

/// In plain text, with Cancel among its answers. It deletes itself once it is answered.
[[nodiscard]] QMessageBox* makeQuestion(QWidget* window, const QString& title, const QString& text,
                                        QMessageBox::StandardButtons answers);

[[nodiscard]] QWidget* makePanel(const char* name);
[[nodiscard]] QWidget* makeDivider(Qt::Orientation orientation);

/// What a row or a column holds. The parts that stretch share the room that is left.
struct LayoutPart {
    constexpr LayoutPart() = default;
    LayoutPart(QWidget* part, int share = 0, Qt::Alignment side = {}) : widget(part), stretch(share), alignment(side) {}
    LayoutPart(QLayout* part, int share = 0) : layout(part), stretch(share) {}

    QWidget* widget = nullptr;
    QLayout* layout = nullptr;
    int stretch = 0;
    Qt::Alignment alignment{};
};
inline constexpr LayoutPart spareRoom{};
using LayoutParts = std::initializer_list<LayoutPart>;

/// `parent` is null for one that goes into another layout.
QBoxLayout* layRow(QWidget* parent, LayoutParts parts, QMargins margins = {}, int spacing = 0);
QBoxLayout* layColumn(QWidget* parent, LayoutParts parts, QMargins margins = {}, int spacing = 0);
/// The same, in a widget of their own.
[[nodiscard]] QWidget* makeRow(LayoutParts parts, int spacing = 6);
[[nodiscard]] QWidget* makeColumn(LayoutParts parts, QMargins margins = {}, int spacing = 0);

}  // namespace limn::ui
