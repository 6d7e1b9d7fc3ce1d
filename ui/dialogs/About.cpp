#include "ui/dialogs/Dialogs.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {

void showAbout(QWidget* parent) {
    QDialog* dialog = makePassingDialog("about", "About Limn", parent);
    auto* logo = new QLabel;
    logo->setPixmap(theme::icon("limn").pixmap(56, 56));
    QLabel* warning = makeWrappedLabel(researchOnly, "alert", "researchOnly");
    QPushButton* close = makeButton("close", "Close");
    QObject::connect(close, &QPushButton::clicked, dialog, &QDialog::accept);

    QBoxLayout* column = layOut(dialog, Qt::Vertical, {24, 20, 24, 16}, 10);
    column->addWidget(logo, 0, Qt::AlignHCenter);
    column->addWidget(makeLabel("Limn " LIMN_VERSION, "title"), 0, Qt::AlignHCenter);
    column->addWidget(makeLabel("Outlines structures in CT, MR and PET, and learns as you work."), 0, Qt::AlignHCenter);
    column->addWidget(warning);
    column->addWidget(makeLabel("Apache License 2.0. Built with Qt, VTK, ITK and LibTorch.", "muted"), 0,
                      Qt::AlignHCenter);
    column->addWidget(close, 0, Qt::AlignRight);
    dialog->open();
}

}  // namespace limn::ui
