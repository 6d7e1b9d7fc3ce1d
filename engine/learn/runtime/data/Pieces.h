#pragma once

#include <cstdint>
#include <vector>

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// Clears the 26-connected piece of equal, non-zero values around a voxel, and returns its voxels.
[[nodiscard]] std::vector<Size3> takePiece(std::vector<std::uint8_t>& values, Size3 size, Size3 start);

}  // namespace limn::learn
