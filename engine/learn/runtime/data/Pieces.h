#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// Clears the 26-connected piece of equal, non-zero values around a voxel, and returns its voxels.
[[nodiscard]] std::vector<Size3> takePiece(std::vector<std::uint8_t>& values, Size3 size, Size3 start);

/// Visits each such piece with its value, but not the specks of up to eight voxels that hand work leaves.
void forEachPiece(std::vector<std::uint8_t> values, Size3 size,
                  const std::function<void(std::uint8_t, const std::vector<Size3>&)>& visit);

}  // namespace limn::learn
