#include "ui/panels/Panels.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Popups.h"

namespace limn::ui {
namespace {

/// In a narrow window, the hand tools go without their names.
class ToolBar : public QWidget {
public:
    ToolBar() {
        setObjectName("toolBar");
        setAttribute(Qt::WA_StyledBackground);
        setFixedHeight(42);
    }

protected:
    void resizeEvent(QResizeEvent* /*event*/) override {
        constexpr int wide = 1520;
        for (const Action tool : {Action::Brush, Action::Eraser, Action::Draw})
            findChild<QToolButton*>(bindingFor(tool).name)
                ->setToolButtonStyle(width() < wide ? Qt::ToolButtonIconOnly : Qt::ToolButtonTextBesideIcon);
    }
};

void fillFileMenu(QMenu& menu, Workbench& bench, const Opener& open) {
    for (const Binding& binding : fileBindings()) {
        if (binding.action == Action::SaveAs || binding.action == Action::Runs) menu.addSeparator();
        addItem(menu, bench, binding.action);
        if (binding.action != Action::OpenFile) continue;
        QMenu* recent = menu.addMenu("Open recent");
        recent->setEnabled(!bench.preferences.recent().isEmpty());
        for (const QString& path : bench.preferences.recent())
            addItem(*recent, path, [=] { open(path.toStdString()); });
    }
}

void addTools(Workbench& bench, std::initializer_list<Action> tools, bool withText, QBoxLayout& row) {
    for (const Action tool : tools) {
        QToolButton* button = makeToolButton(bench, tool, withText);
        button->setCheckable(true);
        row.addWidget(button);
        const auto showChoice = [&bench, button, tool] {
            button->setEnabled(bench.isPossible(tool));
            button->setChecked(button->isEnabled() && bench.tool() == tool);
        };
        QObject::connect(button, &QToolButton::clicked, showChoice);
        follow(showChoice, bench.tool.changed, bench.session.caseOpened);
    }
}

QWidget* makeMoreTools(Workbench& bench) {
    QToolButton* button = makeMenuButton("moreTools", "More", "unfolded", [&bench](QMenu& menu) {
        for (const Binding& tool : moreToolBindings()) addItem(menu, bench, tool.action);
        menu.addSeparator();
        for (const Action action : {Action::Derive, Action::UpdateDerived, Action::FindUptake})
            addItem(menu, bench, action);
    });
    QStringList names;
    for (const Binding& tool : moreToolBindings()) names << tool.name;
    button->setToolTip(names.join(", "));
    button->setCheckable(true);
    follow(
        [&bench, button] {
            button->setEnabled(bench.session.shown() != nullptr);
            button->setChecked(std::ranges::count(moreToolBindings(), bench.tool(), &Binding::action) > 0);
            button->setIcon(theme::icon(button->isChecked() ? bindingFor(bench.tool()).icon : "unfolded"));
        },
        bench.tool.changed, bench.session.caseOpened);
    return button;
}

void addCaseButtons(Workbench& bench, QBoxLayout& row) {
    QWidget* undo = makeToolButton(bench, Action::Undo);
    QWidget* redo = makeToolButton(bench, Action::Redo);
    QWidget* propose = makeButton(bench, Action::Propose);
    QWidget* submit = makeButton(bench, Action::Submit, true);
    QWidget* save = makeButton(bench, Action::SaveAs, true);
    row.addWidget(undo);
    row.addWidget(redo);
    row.addSpacing(6);
    row.addWidget(propose);
    row.addSpacing(4);
    row.addWidget(submit);
    row.addWidget(save);

    Session& session = bench.session;
    follow(
        [=, &session] {
            const bool ready = session.acceptsEdits(), lone = session.shown() && !session.study();
            undo->setEnabled(ready && session.draft().canUndo);
            redo->setEnabled(ready && session.draft().canRedo);
            propose->setEnabled(ready && session.learning().canPropose);
            propose->setVisible(session.learning().canPropose);
            submit->setEnabled(ready);
            submit->setVisible(!lone);
            save->setVisible(lone);
        },
        session.progressed, session.learningChanged);
}

}  // namespace

QWidget* makeToolBar(Workbench& bench, const Opener& open) {
    auto* bar = new ToolBar;
    QBoxLayout* row = layRow(bar, {}, {8, 0, 8, 1}, 2);
    const auto divide = [row] {
        row->addSpacing(5);
        row->addWidget(makeDivider(Qt::Vertical));
        row->addSpacing(5);
    };
    row->addWidget(
        makeMenuButton("file", "File", "folder", [&bench, open](QMenu& menu) { fillFileMenu(menu, bench, open); }));
    divide();
    addTools(bench, {Action::Navigate, Action::PanAndZoom, Action::Contrast}, false, *row);
    divide();
    addTools(bench, {Action::Click, Action::Scribble, Action::Box, Action::Lasso, Action::Grow}, true, *row);
    divide();
    addTools(bench, {Action::Brush, Action::Eraser, Action::Draw}, false, *row);
    row->addWidget(makeMoreTools(bench));
    divide();
    addTools(bench, {Action::Turn, Action::Ruler}, false, *row);
    QWidget* measure = makeToolButton(bench, Action::Measure);
    follow([&bench, measure] { measure->setEnabled(bench.isPossible(Action::Measure)); }, bench.session.caseOpened);
    row->addWidget(measure);
    row->addStretch();
    addCaseButtons(bench, *row);
    row->addSpacing(4);
    row->addWidget(makeToolButton(bench, Action::FindCommand));
    QToolButton* help = makeMenuButton("helpMenu", "Help", "help", [&bench](QMenu& menu) {
        for (const Binding& binding : helpBindings()) addItem(menu, bench, binding.action);
    });
    help->setToolButtonStyle(Qt::ToolButtonIconOnly);
    row->addWidget(help);
    return bar;
}

}  // namespace limn::ui
