#pragma once

#include "engine/learn/families/limn/scenes/anatomy/Phantom.h"

namespace limn::learn {

/// What belongs in the phantom's `depths`. Interpolating them gives surfaces without the steps of its voxels.
[[nodiscard]] std::vector<std::uint8_t> depthsOf(const Phantom& phantom);

}  // namespace limn::learn
