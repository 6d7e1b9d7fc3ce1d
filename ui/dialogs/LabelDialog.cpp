#include <QCheckBox>
#include <QLineEdit>

#include "engine/core/tools/Deriving.h"
#include "engine/core/volume/StandardNames.h"
#include "ui/dialogs/Dialogs.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

QComboBox* makeTypedChoice(const char* name, QStringList choices, const std::string& chosen) {
    auto* choice = new QComboBox;
    choice->setObjectName(name);
    choice->setEditable(true);
    choices.removeDuplicates();
    choice->addItems(choices);
    choice->setCurrentText(toQt(chosen));
    return choice;
}

}  // namespace

void showLabelDialog(Workbench& bench, QWidget* parent) {
    const Label* active = bench.labelToEdit();
    if (active == nullptr) return;
    QDialog* dialog = makePassingDialog("describeLabel", toQt(active->name), parent);
    QStringList groups{""};
    for (const Label& label : bench.session.labels()) groups << toQt(label.group);
    QComboBox* group = makeTypedChoice("group", groups, active->group);
    QComboBox* type = makeTypedChoice(
        "roiType", {"", "GTV", "CTV", "PTV", "ORGAN", "EXTERNAL", "AVOIDANCE", "CONTROL", "BOLUS", "SUPPORT", "MARKER"},
        active->roiType);
    auto* code = new QComboBox;
    code->setObjectName("code");
    LabelScheme coded = standardLabels();
    std::erase_if(coded, [](const Label& label) { return label.terminology.empty(); });
    listLabels(*code, coded, "None");
    if (const auto own = std::ranges::find(coded, active->terminology, &Label::terminology);
        !active->terminology.empty()) {
        if (own == coded.end()) code->addItem("As imported");
        code->setCurrentIndex(static_cast<int>(own - coded.begin()) + 1);
    }
    auto *overlaps = new QCheckBox("May overlap other labels, for good"), *keepsRule = new QCheckBox("Keep its rule");
    overlaps->setObjectName("overlaps");
    overlaps->setChecked(active->overlaps);
    overlaps->setEnabled(!active->overlaps);
    keepsRule->setChecked(true);

    auto* form = new QFormLayout;
    form->addRow("Group", group);
    form->addRow("ROI type", type);
    form->addRow("Coded as", code);
    form->addRow(overlaps);
    form->addRow(keepsRule);
    form->setRowVisible(keepsRule, active->derivation.has_value());
    if (active->derivation)
        form->addRow(makeWrappedLabel(toQt(describe(*active->derivation, bench.session.labels())), "muted"));
    finishForm(*dialog, form, "Apply", bench.session, [=, name = active->name, before = code->currentIndex()] {
        DescribeLabel change{name,
                             group->currentText().toStdString(),
                             type->currentText().trimmed().toUpper().toStdString(),
                             {},
                             overlaps->isChecked(),
                             !keepsRule->isChecked()};
        if (code->currentIndex() != before)
            change.codedAs = code->currentIndex() == 0 ? "" : code->currentText().toStdString();
        return change;
    });
}

}  // namespace limn::ui
