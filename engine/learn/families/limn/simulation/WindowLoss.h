#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/learn/families/limn/simulation/Task.h"
#include "engine/learn/families/limn/starter/WindowInputs.h"

namespace limn::learn {

/// The right answers for one window.
struct WindowTruth {
    /// For Output::Best and those after it, from 0 to 1: parts are interpolated, as the answer will be.
    std::array<std::vector<float>, 3> shares;
    std::vector<float> counts;  ///< 1 within the scan, and 0 beyond it.
};

[[nodiscard]] WindowTruth truthOn(const SamplingGrid& window, const Scene& scene,
                                  const std::array<PartSet, 3>& meanings);

/// Turns a window's logits into the gradient of its loss, times `scale`, and returns that loss: Dice and cross-entropy
/// for each meaning, and for a correction also the Dice of what it changes, which is slight in the whole.
/// The cross-entropy counts up to `emphasis` times more under a stroke.
[[nodiscard]] double turnIntoGradient(std::span<float> logits, std::span<const float> inputs, const WindowTruth& truth,
                                      bool include, float emphasis, float scale);

}  // namespace limn::learn
