#pragma once

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QSlider>
#include <QToolButton>
#include <functional>

#include "engine/core/volume/Label.h"
#include "ui/state/Signal.h"

// Controls that show a setting and change it.
namespace limn::ui {

/// Gives the keyboard back at Enter.
[[nodiscard]] QDoubleSpinBox* makeNumber(const char* name, const QString& title, Setting<double>& setting, double least,
                                         double most, const QString& unit = {});
/// Gives a number the range, the decimals and the step that suit intensities between these two.
void fitToIntensities(QDoubleSpinBox& number, double least, double most);

[[nodiscard]] QComboBox* makeChoice(const char* name, const QString& title);
[[nodiscard]] QComboBox* makeChoice(const char* name, const QString& title, Setting<int>& setting,
                                    const QStringList& choices);
/// Fills it with their names, after `none` if that is given. What was chosen stays so.
void listLabels(QComboBox& choice, const LabelScheme& labels, const QString& none = {});
[[nodiscard]] QToolButton* makeSwitch(const char* name, Setting<bool>& setting, const QString& text, const char* icon,
                                      const QString& tip);

/// Has the field suggest the names of TG-263 as the user types.
void offerStandardNames(QLineEdit& field);

/// From 0 to 1.
class ShareSlider : public QSlider {
public:
    /// `moved` hears only what the user does.
    ShareSlider(const char* name, const QString& tip, const std::function<void(double)>& moved);
    void showShare(double share);
};

}  // namespace limn::ui
