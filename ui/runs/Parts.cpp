#include "ui/runs/Parts.h"

#include "ui/theme/Theme.h"

namespace limn::ui {

QPushButton* makePushButton(const QString& text, const char* icon, const std::function<void()>& clicked) {
    QPushButton* button = makeButton(qUtf8Printable(text), icon == nullptr ? text : " " + text, clicked);
    button->setFocusPolicy(Qt::TabFocus);
    if (icon != nullptr) button->setIcon(theme::icon(icon));
    return button;
}

QLabel* makeLine(const char* role, const char* name) {
    QLabel* label = makeLabel({}, role, name);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    return label;
}

QLabel* makeParagraph(const char* role, const char* name) {
    QLabel* label = makeLine(role, name);
    label->setWordWrap(true);
    return label;
}

void choosePath(QWidget* parent, const QString& title, QFileDialog::FileMode mode, const QString& suffix,
                const std::function<void(const QString&)>& chosen) {
    auto* dialog = new QFileDialog(parent, title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    if (mode == QFileDialog::AnyFile) dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setOption(QFileDialog::DontConfirmOverwrite);  // Choosing a name writes nothing yet.
    dialog->setDefaultSuffix(suffix);
    if (!suffix.isEmpty()) dialog->setNameFilter("*." + suffix + ";;All files (*)");
    QObject::connect(dialog, &QFileDialog::fileSelected, chosen);
    dialog->open();
}

}  // namespace limn::ui
