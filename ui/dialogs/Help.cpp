#include <QGridLayout>

#include "ui/dialogs/Dialogs.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {

void showHelp(Workbench& bench, QWidget* parent) {
    QDialog* dialog = makePassingDialog("help", "Keys and mouse", parent);
    auto* grid = new QGridLayout;
    grid->setHorizontalSpacing(12);
    grid->setVerticalSpacing(3);
    constexpr int rowsBeforeBreak = 20;
    int row = 0, column = 0;
    for (const BindingGroup& group : bindingGroups()) {
        if (row >= rowsBeforeBreak) {
            grid->setColumnMinimumWidth(column + 2, 6);
            row = 0;
            column += 3;
        }
        grid->addWidget(makeLabel(QString(group.name).toUpper(), "heading"), row, column, 2, 2, Qt::AlignBottom);
        row += 2;
        for (const Binding& binding : group.bindings) {
            const QString keys = bench.keys().describe(binding.action);
            if (keys.isEmpty()) continue;
            grid->addWidget(makeLabel(binding.name), row, column);
            grid->addWidget(makeLabel(keys, "muted"), row++, column + 1);
        }
    }

    QPushButton* change = makeButton("changeKeys", "Change keys…", [dialog, &bench] {
        dialog->accept();
        bench.trigger(Action::EditKeys);
    });
    QPushButton* close = makeButton("close", "Close", [dialog] { dialog->accept(); });
    const QString hint = "Profile: " + bench.keys().profile() +
                         ". Keys go to the view under the pointer. In 3D, left turns, middle pans, right zooms, "
                         "and a click moves the crosshair.";
    layColumn(dialog, {grid, layRow(nullptr, {{makeLabel(hint, "muted"), 1}, change, close}, {}, 8)}, {22, 8, 22, 14},
              12);
    dialog->open();
}

}  // namespace limn::ui
