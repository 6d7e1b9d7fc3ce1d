#include <QColorDialog>
#include <QInputDialog>

#include "engine/core/volume/StandardNames.h"
#include "ui/panels/Panels.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"
#include "ui/widgets/Popups.h"

namespace limn::ui {
namespace {

void rename(Session& session, const std::string& label, QWidget* parent) {
    auto* dialog = new QInputDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Rename the label");
    dialog->setLabelText("Its name in every case of the study:");
    dialog->setTextValue(toQt(label));
    QObject::connect(dialog, &QInputDialog::textValueSelected, [&session, label](const QString& name) {
        session.send(RenameLabel{label, name.trimmed().toStdString()});
    });
    dialog->open();
}

void recolour(Session& session, const Label& label, QWidget* parent) {
    auto* dialog = new QColorDialog(theme::colourOf(label), parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QColorDialog::colorSelected, [&session, name = label.name](const QColor& colour) {
        const auto byte = [](int part) { return static_cast<std::uint8_t>(part); };
        session.send(RecolourLabel{name, {byte(colour.red()), byte(colour.green()), byte(colour.blue())}});
    });
    dialog->open();
}

void remove(Session& session, const std::string& label, QWidget* parent) {
    const QString text =
        QString("Remove \"%1\" from the list? Where other cases hold it, it comes back under its number.")
            .arg(toQt(label));
    QMessageBox* question = makeQuestion(parent, "Remove the label", text, QMessageBox::Yes);
    question->button(QMessageBox::Yes)->setText("Remove");
    QObject::connect(question, &QMessageBox::finished, [&session, label](int answer) {
        if (answer == QMessageBox::Yes) session.send(RemoveLabel{label});
    });
    question->open();
}

void fillLabelMenu(QMenu& menu, Workbench& bench) {
    Session& session = bench.session;
    QWidget* owner = menu.parentWidget()->parentWidget();
    if (const Label* active = findLabel(session.labels(), bench.activeLabel())) {
        const Label label = *active;
        addItem(menu, "Rename…", [=, &session] { rename(session, label.name, owner); });
        addItem(menu, "Colour…", [=, &session] { recolour(session, label, owner); });
        addItem(menu, bench, Action::DescribeLabel);
        addItem(menu, bench, Action::Derive);
        addItem(menu, "Erase it in this case", [=, &session] { session.send(ClearLabel{label.name}); });
        addItem(menu, "Remove it from the list…", [=, &session] { remove(session, label.name, owner); });
        menu.addSeparator();
    }
    QMenu* templates = menu.addMenu("Add from a template");
    for (const LabelTemplate& one : labelTemplates())
        addItem(*templates, toQt(one.name),
                [&session, name = std::string(one.name)] { session.send(ApplyTemplate{name}); });
    addItem(menu, bench, Action::ImportLabels);
    addItem(menu, bench, Action::ExportLabels);
}

}  // namespace

QWidget* makeLabelInspector(Workbench& bench) {
    constexpr double faintest = 0.1;  // Fainter would look hidden, without the list saying so.
    auto* opacity = new ShareSlider("labelOpacity", "This label's opacity", [&bench](double share) {
        bench.changeLook(bench.activeLabel(), [=](LabelLook& look) { look.opacity = std::lerp(faintest, 1.0, share); });
    });
    QToolButton *outline = makeToolButton(bench, Action::OutlineOnly), *solo = makeToolButton(bench, Action::Solo);
    for (QToolButton* button : {outline, solo}) button->setCheckable(true);
    QToolButton* more = makeMenuButton("labelMenu", "More about this label", "more",
                                       [&bench](QMenu& menu) { fillLabelMenu(menu, bench); });
    more->setToolButtonStyle(Qt::ToolButtonIconOnly);
    more->setToolTip("Change this label, or add others from a template");
    QWidget* looks = makeRow({makeToolButton(bench, Action::JumpToLabel), solo, outline, opacity}, 3);
    follow(
        [=, &bench] {
            const LabelLook look = bench.lookOf(bench.activeLabel());
            looks->setEnabled(bench.activeLabel() != 0);
            outline->setChecked(!look.filled);
            solo->setChecked(bench.solo());
            opacity->showShare((look.opacity - faintest) / (1 - faintest));
        },
        bench.activeLabel.changed, bench.labelLooksChanged, bench.session.labelsChanged, bench.solo.changed);
    return makeRow({{looks, 1}, more}, 3);
}

}  // namespace limn::ui
