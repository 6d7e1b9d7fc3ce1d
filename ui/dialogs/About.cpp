#include "ui/dialogs/Dialogs.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {

void showAbout(QWidget* parent) {
    QDialog* dialog = makePassingDialog("about", "About Limn", parent);
    auto* logo = new QLabel;
    logo->setPixmap(theme::icon("limn").pixmap(56, 56));
    layColumn(dialog,
              {{logo, 0, Qt::AlignHCenter},
               {makeLabel("Limn " LIMN_VERSION, "title"), 0, Qt::AlignHCenter},
               {makeLabel("Outlines structures in CT, MR and PET, and learns as you work."), 0, Qt::AlignHCenter},
               makeWrappedLabel(researchOnly, "alert", "researchOnly"),
               {makeLabel("Apache License 2.0. Built with Qt, VTK, ITK and LibTorch.", "muted"), 0, Qt::AlignHCenter},
               {makeButton("close", "Close", [dialog] { dialog->accept(); }), 0, Qt::AlignRight}},
              {24, 20, 24, 16}, 10);
    dialog->open();
}

}  // namespace limn::ui
