#pragma once

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QSlider>
#include <QToolButton>
#include <functional>

#include "ui/state/Signal.h"

// Controls that show a setting and change it.
namespace limn::ui {

/// Has the keyboard only from a click until Enter.
[[nodiscard]] QDoubleSpinBox* makeNumber(const char* name, Setting<double>& setting, double least, double most,
                                         const QString& unit = {});
/// Gives a number the range, the decimals and the step that suit intensities between these two.
void fitToIntensities(QDoubleSpinBox& number, double least, double most);

[[nodiscard]] QComboBox* makeChoice(const char* name);
[[nodiscard]] QComboBox* makeChoice(const char* name, Setting<int>& setting, const QStringList& choices);
[[nodiscard]] QToolButton* makeSwitch(const char* name, Setting<bool>& setting, const QString& text, const char* icon,
                                      const QString& tip);

/// From 0 to 1.
class ShareSlider : public QSlider {
public:
    /// `moved` hears only what the user does.
    ShareSlider(const char* name, const QString& tip, const std::function<void(double)>& moved);
    void showShare(double share);
};

}  // namespace limn::ui
