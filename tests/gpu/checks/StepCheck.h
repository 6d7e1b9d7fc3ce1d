#pragma once

#include <vector>

#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

/// Takes the same training step on both devices, prints how far they differ, and times further steps.
/// Throws Error if they differ by more than half-precision arithmetic explains.
void checkTrainingStep(const Device& device, const Device& reference, int patchSide);

/// Prints how far the values are from those expected, against their size. Throws Error if that is more than allowed.
void requireNear(const char* what, const std::vector<float>& found, const std::vector<float>& expected, double allowed);

}  // namespace limn::learn
