#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "engine/core/volume/Region.h"
#include "engine/learn/runtime/data/SamplingGrid.h"
#include "engine/learn/runtime/kernels/Resample.h"

// From a network's grid back to the scan's own voxels. Logits are interpolated, not classes, so outlines are smooth.
namespace limn::learn {

/// A set of voxels as a field on a grid: above zero inside, and sure of it from about 3.
struct Field {
    SamplingGrid grid;
    Box box;  ///< In the grid's indices. The field is negative from two points beyond it.
    std::vector<float> values;
};

/// Where the grid is coarser than the scan, the outline is drawn onto the image's own edges. `seen` is the image's
/// `channel` on the grid, in the scan's units; without it the outline is only interpolated.
[[nodiscard]] Region toScan(const Field& field, const Image& image, int channel, const std::vector<float>& seen,
                            int threads);

// For linear interpolation from a grid to rows of the scan's voxels.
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

using Interpolation = std::array<std::vector<Neighbours>, 3>;

/// For all of a scan's upright voxels.
inline Interpolation interpolationFrom(const SamplingGrid& grid, const Grid& scan) {
    const Box voxels = Orientation(scan).uprightGrid().bounds();
    return {neighboursOf(grid, 0, voxels), neighboursOf(grid, 1, voxels), neighboursOf(grid, 2, voxels)};
}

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
