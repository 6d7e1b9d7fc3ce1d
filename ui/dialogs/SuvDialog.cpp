#include <QCheckBox>
#include <QDoubleSpinBox>

#include "ui/dialogs/Dialogs.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

/// One of an Injection's figures, in the units that people use. Below zero stands for none.
class FigureField : public QDoubleSpinBox {
public:
    FigureField(const char* name, const char* unit, double each, std::optional<double> known)
        : each_(each), known_(known) {
        setObjectName(name);
        setRange(-1, 1e6);
        setDecimals(2);
        setSuffix(QString(" ") + unit);
        setSpecialValueText("Not known");
        setButtonSymbols(NoButtons);
        setValue(known ? std::max(0.0, *known / each) : -1);
        shown_ = value();
    }
    /// What was not changed keeps all its digits.
    [[nodiscard]] std::optional<double> figure() const {
        if (value() == shown_) return known_;
        return value() >= 0 ? std::optional(value() * each_) : std::nullopt;
    }

private:
    double each_, shown_;
    std::optional<double> known_;
};

}  // namespace

void showSuvDialog(Workbench& bench, QWidget* parent) {
    const ReadImage pet = bench.petImage();
    const Injection& known = pet.image.injection;
    QDialog* dialog = makePassingDialog("suv", "Weight and dose", parent);
    auto *weight = new FigureField("weight", "kg", 1, known.weightKg),
         *dose = new FigureField("dose", "MBq", 1e6, known.doseBq),
         *halfLife = new FigureField("halfLife", "min", 60, known.halfLifeSeconds),
         *delay = new FigureField("delay", "min", 60, known.secondsBeforeScan);
    auto *already = new QCheckBox("Its values are SUV already"),
         *forgets = new QCheckBox("Forget what was entered, and go by the file");
    already->setObjectName("already");

    auto* form = new QFormLayout;
    const QString which = pet.fused ? "The fused image" : "This scan";
    form->addRow(makeWrappedLabel(pet.image.units.empty()
                                      ? which + " names no units. Enter these only if its values are Bq/ml."
                                      : which + " is in " + toQt(pet.image.units) + "."));
    form->addRow("Weight", weight);
    form->addRow("Injected dose", dose);
    form->addRow("Injection to scan start", delay);
    form->addRow("Half-life", halfLife);
    form->addRow(
        makeWrappedLabel("Fluorine-18 has 109.77 min, and gallium-68 67.71 min. For values that are corrected to the "
                         "injection, the time is 0.",
                         "muted"));
    form->addRow(already);
    form->setRowVisible(already, pet.image.units.empty());
    form->addRow(forgets);
    form->setRowVisible(forgets, pet.image.units == suvUnits);
    finishForm(*dialog, form, "Show in SUV", bench.session, [=, fused = pet.fused] {
        const SuvEntry entry{{weight->figure(), dose->figure(), halfLife->figure(), delay->figure()},
                             already->isChecked()};
        return EnterSuv{forgets->isChecked() ? std::nullopt : std::optional(entry), fused};
    });
}

}  // namespace limn::ui
