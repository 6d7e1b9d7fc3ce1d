#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "engine/learn/runtime/data/SamplingGrid.h"
#include "engine/learn/runtime/kernels/Resample.h"

// Linear interpolation from a grid to rows of the scan's voxels.
namespace limn::learn {

inline std::vector<Neighbours> neighboursOf(const SamplingGrid& grid, int axis, const Box& voxels) {
    std::vector<Neighbours> all(voxels.extent(axis));
    const int last = grid.size[axis] - 1;
    for (int index = 0; index < voxels.extent(axis); ++index) {
        const double at = std::clamp(grid.indexAt(axis, voxels.begin[axis] + index), 0.0, static_cast<double>(last));
        const int low = static_cast<int>(at);
        all[index] = {low, at > low ? low + 1 : low, static_cast<float>(at - low)};
    }
    return all;
}

// The four grid rows around a row of voxels.
struct Rows {
    Rows(Size3 size, Neighbours y, Neighbours z)
        : starts{size.offset(0, y.low, z.low), size.offset(0, y.high, z.low), size.offset(0, y.low, z.high),
                 size.offset(0, y.high, z.high)},
          yShare(y.share),
          zShare(z.share) {}

    [[nodiscard]] float at(const float* field, int x) const {
        return mix(mix(field[starts[0] + x], field[starts[1] + x], yShare),
                   mix(field[starts[2] + x], field[starts[3] + x], yShare), zShare);
    }

    std::array<std::int64_t, 4> starts;
    float yShare, zShare;
};

// The voxels of a row that share their two grid neighbours.
inline std::vector<Stretch> stretchesOf(const std::vector<Neighbours>& xs) {
    std::vector<Stretch> stretches;
    for (int x = 0; x < std::ssize(xs); ++x) {
        if (x == 0 || xs[x].low != xs[x - 1].low) stretches.push_back({x, x});
        ++stretches.back().end;
    }
    return stretches;
}

}  // namespace limn::learn
