#include "ui/widgets/Options.h"

#include <QCompleter>
#include <QLineEdit>
#include <algorithm>
#include <cmath>

#include "engine/core/volume/StandardNames.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

constexpr int sliderSteps = 1000;

}  // namespace

QDoubleSpinBox* makeNumber(const char* name, const QString& title, Setting<double>& setting, double least, double most,
                           const QString& unit) {
    auto* number = new QDoubleSpinBox;
    number->setObjectName(name);
    number->setAccessibleName(title);
    number->setRange(least, most);
    number->setDecimals(1);
    number->setSuffix(unit.isEmpty() ? unit : " " + unit);
    number->setButtonSymbols(QAbstractSpinBox::NoButtons);
    number->setAlignment(Qt::AlignRight);
    number->setFocusPolicy(Qt::StrongFocus);
    number->setFixedWidth(74);
    follow(
        [number, &setting] {
            const QSignalBlocker quiet(number);
            if (number->value() != setting())
                number->setValue(setting());  // Else it would rewrite what is being typed.
        },
        setting.changed);
    QObject::connect(number, &QDoubleSpinBox::valueChanged, [&setting](double value) { setting.set(value); });
    QObject::connect(number, &QDoubleSpinBox::editingFinished, [number] {
        if (number->hasFocus()) number->window()->setFocus();
    });
    return number;
}

void fitToIntensities(QDoubleSpinBox& number, double least, double most) {
    const int decimals =
        most > least ? std::clamp(2 - static_cast<int>(std::floor(std::log10(most - least))), 0, 9) : 0;
    const QSignalBlocker quiet(number);
    number.setDecimals(decimals);
    number.setSingleStep(std::pow(10, -decimals));
}

QComboBox* makeChoice(const char* name, const QString& title) {
    auto* choice = new QComboBox;
    choice->setObjectName(name);
    choice->setAccessibleName(title);
    choice->setFocusPolicy(Qt::TabFocus);
    choice->setMaxVisibleItems(20);
    return choice;
}

QComboBox* makeChoice(const char* name, const QString& title, Setting<int>& setting, const QStringList& choices) {
    QComboBox* choice = makeChoice(name, title);
    choice->addItems(choices);
    follow([choice, &setting] { choice->setCurrentIndex(setting()); }, setting.changed);
    QObject::connect(choice, &QComboBox::activated, [&setting](int index) { setting.set(index); });
    return choice;
}

void listLabels(QComboBox& choice, const LabelScheme& labels, const QString& none) {
    const QString chosen = choice.currentText();
    choice.clear();
    if (!none.isEmpty()) choice.addItem(none);
    for (const Label& label : labels) choice.addItem(toQt(label.name), label.value);
    choice.setCurrentIndex(std::max(0, choice.findText(chosen)));
}

QToolButton* makeSwitch(const char* name, Setting<bool>& setting, const QString& text, const char* icon,
                        const QString& tip) {
    QToolButton* button = makeSmallButton(name, text, icon);
    button->setToolTip(tip);
    button->setCheckable(true);
    follow([button, &setting] { button->setChecked(setting()); }, setting.changed);
    QObject::connect(button, &QToolButton::clicked, [&setting](bool on) { setting.set(on); });
    return button;
}

void offerStandardNames(QLineEdit& field) {
    QStringList names;
    for (const Label& label : standardLabels()) names << toQt(label.name);
    auto* completer = new QCompleter(names, &field);
    completer->setCaseSensitivity(Qt::CaseInsensitive);
    completer->setFilterMode(Qt::MatchContains);
    field.setCompleter(completer);
}

ShareSlider::ShareSlider(const char* name, const QString& tip, const std::function<void(double)>& moved)
    : QSlider(Qt::Horizontal) {
    setObjectName(name);
    setToolTip(tip);
    setAccessibleName(tip);
    setRange(0, sliderSteps);
    setSingleStep(sliderSteps / 100);
    setFocusPolicy(Qt::TabFocus);
    connect(this, &QSlider::valueChanged, [moved](int step) { moved(static_cast<double>(step) / sliderSteps); });
}

void ShareSlider::showShare(double share) {
    const QSignalBlocker quiet(this);
    setValue(static_cast<int>(std::lround(sliderSteps * std::clamp(share, 0.0, 1.0))));
}

}  // namespace limn::ui
