#pragma once

#include <span>

#include "engine/core/training/Training.h"
#include "ui/widgets/Plot.h"

// What the training row plots. Each takes its history oldest first.
namespace limn::ui {

[[nodiscard]] QColor colourOf(Stage stage);

[[nodiscard]] Chart progressChart(std::span<const EpochReport> epochs);
[[nodiscard]] Chart epochTimeChart(std::span<const EpochReport> epochs);

}  // namespace limn::ui
