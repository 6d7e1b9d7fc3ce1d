#include <QCheckBox>
#include <QGridLayout>
#include <QLineEdit>

#include "engine/core/volume/Scheme.h"
#include "ui/dialogs/Dialogs.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

QDoubleSpinBox* makeMillimetres(const char* name, const QString& title, double least, double value) {
    auto* number = new QDoubleSpinBox;
    number->setObjectName(name);
    number->setAccessibleName(title);
    number->setRange(least, 100);
    number->setDecimals(1);
    number->setSuffix(" mm");
    number->setButtonSymbols(QAbstractSpinBox::NoButtons);
    number->setValue(value);
    return number;
}

/// A choice of one label. A rule that a script gave several keeps them until another is chosen.
class LabelChoice : public QComboBox {
public:
    LabelChoice(const char* name, const LabelScheme& labels, const std::vector<LabelValue>& chosen,
                const QString& none) {
        setObjectName(name);
        listLabels(*this, labels, none);
        for (const LabelValue value : chosen) several_.push_back(findLabel(labels, value)->name);
        if (chosen.size() > 1) addItem(toQt(quotedNames(chosen, labels)), -1);
        if (!chosen.empty()) setCurrentIndex(findData(chosen.size() > 1 ? -1 : chosen.front()));
    }
    [[nodiscard]] std::vector<std::string> names() const {
        if (currentData() == -1) return several_;
        return currentData().isValid() ? std::vector{currentText().toStdString()} : std::vector<std::string>();
    }

private:
    std::vector<std::string> several_;
};

/// What usually follows from a target.
QString nameAfter(const Label& source) {
    QString name = toQt(source.name);
    if (name.startsWith("GTV")) return name.replace(0, 3, "CTV");
    return name.startsWith("CTV") || name.startsWith("ITV") ? name.replace(0, 3, "PTV") : name + "_PRV";
}

}  // namespace

// For a derived label it shows the rule, and for any other it starts one from that label.
void showDeriveDialog(Workbench& bench, QWidget* parent) {
    const Label* active = bench.labelToEdit();
    if (active == nullptr) return;
    const LabelScheme& labels = bench.session.labels();
    const Derivation rule = active->derivation.value_or(Derivation{{active->value}, {5, 5, 5, 5, 5, 5}});
    QDialog* dialog = makePassingDialog("derive", "Derive a structure", parent);
    auto* name = new QLineEdit(active->derivation ? toQt(active->name) : nameAfter(*active));
    name->setObjectName("derivedName");
    offerStandardNames(*name);
    auto* source = new LabelChoice("derivedFrom", labels, rule.sources, {});
    auto *inside = new LabelChoice("derivedInside", labels, rule.inside, "Anywhere"),
         *outside = new LabelChoice("derivedOutside", labels, rule.outside, "Nothing");
    QObject::connect(source, &QComboBox::activated, [=] {
        if (const Label* from = findLabel(labels, source->currentText().toStdString());
            from != nullptr && !name->isModified())
            name->setText(nameAfter(*from));
    });

    QDoubleSpinBox* all = makeMillimetres("marginAll", "Margin", -100, rule.marginsMm[0]);
    auto* grid = new QGridLayout;
    std::array<QDoubleSpinBox*, 6> sides{};
    for (int side = 0; const char* towards : {"Right", "Left", "Anterior", "Posterior", "Inferior", "Superior"}) {
        sides[side] = makeMillimetres(towards, towards, -100, rule.marginsMm[side]);
        QObject::connect(all, &QDoubleSpinBox::valueChanged, sides[side], &QDoubleSpinBox::setValue);
        grid->addWidget(makeLabel(towards, "muted"), side / 2, side % 2 * 2);
        grid->addWidget(sides[side], side / 2, side % 2 * 2 + 1);
        ++side;
    }
    auto* ring = new QCheckBox("Only a ring, from");
    ring->setObjectName("ring");
    ring->setChecked(rule.ringGapMm.has_value());
    QDoubleSpinBox* gap = makeMillimetres("ringGap", "Start of the ring", 0, rule.ringGapMm.value_or(0));

    auto* form = new QFormLayout;
    form->addRow("Name", name);
    form->addRow("From", source);
    form->addRow("Margin", all);
    form->addRow("", grid);
    form->addRow("", makeRow({ring, gap}));
    form->addRow("Keep inside", inside);
    form->addRow("Avoid", outside);
    form->addRow(makeWrappedLabel(
        "A negative margin shrinks. The structure overlaps the others, and takes nothing from them.", "muted"));
    QObject::connect(dialog, &QDialog::accepted, [name, &bench] {
        if (const Label* made = findLabel(bench.session.labels(), name->text().trimmed().toStdString()))
            bench.activeLabel.set(made->value);
    });
    finishForm(*dialog, form, "Derive", bench.session, [=] {
        Derive derive{name->text().trimmed().toStdString(),
                      source->names(),
                      {},
                      ring->isChecked() ? std::optional(gap->value()) : std::nullopt,
                      inside->names(),
                      outside->names()};
        std::ranges::transform(sides, derive.marginsMm.begin(), &QDoubleSpinBox::value);
        return derive;
    });
}

}  // namespace limn::ui
