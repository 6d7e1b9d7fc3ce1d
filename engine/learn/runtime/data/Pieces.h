#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/geometry/Box.h"
#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// Clears the 26-connected piece of equal, non-zero values around a voxel, and returns its voxels.
[[nodiscard]] std::vector<Size3> takePiece(std::vector<std::uint8_t>& values, Size3 size, Size3 start);

/// Calls `visit(offset, point)` for each point of a box within a grid of that size.
template <class Visit>
void forEachPoint(const Box& box, Size3 size, const Visit& visit) {
    for (int z = box.begin.k; z < box.end.k; ++z)
        for (int y = box.begin.j; y < box.end.j; ++y) {
            const std::int64_t row = size.offset(0, y, z);
            for (int x = box.begin.i, end = box.end.i; x < end; ++x) visit(row + x, Size3{x, y, z});
        }
}

}  // namespace limn::learn
