#include "ui/widgets/Controls.h"

#include "ui/theme/Theme.h"

namespace limn::ui {
namespace {

/// Takes a double click for one click: the second would submit the next case unseen.
class OnceButton : public QPushButton {
protected:
    void mouseDoubleClickEvent(QMouseEvent* /*event*/) override {}
};

void bind(QAbstractButton& button, Workbench& bench, Action action) {
    const Binding& binding = bindingFor(action);
    button.setObjectName(binding.name);
    button.setText(QString(binding.name).replace("&", "&&"));
    followKeys(bench, action, button);
    button.setIcon(theme::icon(binding.icon));
    button.setIconSize({18, 18});
    button.setFocusPolicy(Qt::TabFocus);
    QObject::connect(&button, &QAbstractButton::clicked, [&bench, action] { bench.trigger(action); });
}

QBoxLayout* filled(QBoxLayout* box, LayoutParts parts, QMargins margins, int spacing) {
    box->setContentsMargins(margins);
    box->setSpacing(spacing);
    for (const LayoutPart& part : parts) {
        if (part.widget != nullptr)
            box->addWidget(part.widget, part.stretch, part.alignment);
        else if (part.layout != nullptr)
            box->addLayout(part.layout, part.stretch);
        else
            box->addStretch(1);
    }
    return box;
}

}  // namespace

QLabel* makeLabel(const QString& text, const char* role, const char* name) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setProperty("role", role);
    label->setObjectName(name);
    return label;
}

QLabel* makeWrappedLabel(const QString& text, const char* role, const char* name) {
    QLabel* label = makeLabel(text, role, name);
    label->setWordWrap(true);
    return label;
}

QToolButton* makeToolButton(Workbench& bench, Action action, bool withText) {
    auto* button = new QToolButton;
    bind(*button, bench, action);
    if (withText) button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    return button;
}

QPushButton* makeButton(Workbench& bench, Action action, bool primary) {
    auto* button = new OnceButton;
    button->setAutoDefault(false);
    bind(*button, bench, action);
    button->setText(" " + button->text());
    button->setProperty("primary", primary);
    return button;
}

void followKeys(Workbench& bench, Action action, QWidget& widget) {
    follow(
        [&bench, &widget, action] {
            const QString keys = bench.keys().describe(action);
            widget.setToolTip(plainTip(bindingFor(action).name + (keys.isEmpty() ? keys : "  (" + keys + ")")));
        },
        bench.preferences.keys.changed);
}

QPushButton* makeButton(const char* name, const QString& text, const std::function<void()>& clicked) {
    auto* button = new QPushButton(text);
    button->setAutoDefault(false);  // In a dialog, Enter in a field would press it.
    button->setObjectName(name);
    button->setFocusPolicy(Qt::TabFocus);
    if (clicked) QObject::connect(button, &QPushButton::clicked, clicked);
    return button;
}

QToolButton* makeSmallButton(const char* name, const QString& text, const char* icon) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setProperty("role", "small");
    button->setText(text);
    button->setFocusPolicy(Qt::TabFocus);
    if (icon == nullptr) return button;
    button->setIcon(theme::icon(icon));
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    return button;
}

QToolButton* makeIconButton(const char* name, const QString& title, const char* icon) {
    QToolButton* button = makeSmallButton(name, title, icon);
    button->setToolButtonStyle(Qt::ToolButtonIconOnly);
    button->setToolTip(title);
    return button;
}

QMessageBox* makeQuestion(QWidget* window, const QString& title, const QString& text,
                          QMessageBox::StandardButtons answers) {
    auto* question = new QMessageBox(QMessageBox::NoIcon, title, {}, answers | QMessageBox::Cancel, window);
    question->setAttribute(Qt::WA_DeleteOnClose);
    question->setTextFormat(Qt::PlainText);
    question->setText(text);
    return question;
}

QWidget* makePanel(const char* name) {
    auto* panel = new QWidget;
    panel->setObjectName(name);
    panel->setAttribute(Qt::WA_StyledBackground);
    return panel;
}

QWidget* makeDivider(Qt::Orientation orientation) {
    QWidget* line = makePanel("divider");
    if (orientation == Qt::Horizontal) {
        line->setFixedHeight(1);
    } else {
        line->setFixedSize(1, 20);
    }
    return line;
}

QBoxLayout* layRow(QWidget* parent, LayoutParts parts, QMargins margins, int spacing) {
    return filled(new QHBoxLayout(parent), parts, margins, spacing);
}

QBoxLayout* layColumn(QWidget* parent, LayoutParts parts, QMargins margins, int spacing) {
    return filled(new QVBoxLayout(parent), parts, margins, spacing);
}

QWidget* makeRow(LayoutParts parts, int spacing) { return layRow(new QWidget, parts, {}, spacing)->parentWidget(); }

QWidget* makeColumn(LayoutParts parts, QMargins margins, int spacing) {
    return layColumn(new QWidget, parts, margins, spacing)->parentWidget();
}

}  // namespace limn::ui
