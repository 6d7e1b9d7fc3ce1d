#pragma once

#include <vector>

#include "engine/learn/runtime/inference/Predictor.h"

namespace limn::learn {

/// Improves a mask on the model's grid as a careful user would: each click goes deep into an error, and changes one
/// label in one piece around itself. `image` is on the device.
void correctWithClicks(Predictor& predictor, const Plan& plan, const Device& device, VolumeView image,
                       const std::vector<std::uint8_t>& truth, int count, std::vector<std::uint8_t>& mask);

}  // namespace limn::learn
