#include <QDialogButtonBox>
#include <QPointer>

#include "ui/dialogs/Dialogs.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {

void finishForm(QDialog& dialog, QFormLayout* form, const QString& button, Session& session,
                const std::function<Command()>& command) {
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText(button);
    buttons->button(QDialogButtonBox::Ok)->setObjectName("accept");
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, [&session, command, open = QPointer(&dialog)] {
        session.send(command(), [open](bool succeeded) {
            if (succeeded && open) open->accept();
        });
    });
    form->setSpacing(8);
    layColumn(&dialog, {form, buttons}, {16, 14, 16, 12}, 14);
    dialog.open();
}

}  // namespace limn::ui
