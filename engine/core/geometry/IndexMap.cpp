#include "engine/core/geometry/IndexMap.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

namespace limn {
namespace {

using Position = IndexMap::Position;

Position axisOf(const Grid& grid, int axis) {
    return {grid.direction[axis], grid.direction[3 + axis], grid.direction[6 + axis]};
}

/// A displacement in millimetres, in voxels, by Cramer's rule.
Position inVoxels(const Position& mm, const Grid& grid) {
    Position voxels{};
    for (int axis = 0; axis < 3; ++axis) {
        Grid replaced = grid;
        for (int row = 0; row < 3; ++row) replaced.direction[row * 3 + axis] = mm[row];
        voxels[axis] = determinantOf(replaced) / determinantOf(grid) / grid.spacingMm[axis];
    }
    return voxels;
}

}  // namespace

IndexMap::IndexMap(const Grid& from, const Grid& to)
    : fromSize_(from.size),
      toSize_(to.size),
      shift_(inVoxels({from.origin.x - to.origin.x, from.origin.y - to.origin.y, from.origin.z - to.origin.z}, to)) {
    for (int axis = 0; axis < 3; ++axis) {
        steps_[axis] = inVoxels(axisOf(from, axis), to);
        for (double& step : steps_[axis]) step *= from.spacingMm[axis];
    }
}

std::array<Position, 2> IndexMap::reachOf(const Box& box) const {
    constexpr double far = std::numeric_limits<double>::max();
    Position low{far, far, far}, high{-far, -far, -far};
    for (int corner = 0; corner < 8; ++corner) {
        Position from{};
        for (int axis = 0; axis < 3; ++axis)
            from[axis] = (((corner >> axis) & 1) != 0 ? box.end : box.begin)[axis] - 0.5;
        const Position to = (*this)(from);
        for (int axis = 0; axis < 3; ++axis) {
            low[axis] = std::min(low[axis], to[axis]);
            high[axis] = std::max(high[axis], to[axis]);
        }
    }
    return {low, high};
}

Box IndexMap::boxReachedBy(const Box& box) const {
    const auto [low, high] = reachOf(box);
    Box reached;
    for (int axis = 0; axis < 3 && !box.empty(); ++axis) {
        const auto within = [&](double index) { return index > 0 ? std::min<double>(index, toSize_[axis]) : 0; };
        reached.begin[axis] = static_cast<int>(within(std::floor(low[axis])));
        reached.end[axis] = static_cast<int>(within(std::ceil(high[axis]) + 1));
    }
    return reached;
}

bool IndexMap::movesWholeVoxels() const {
    constexpr double rounding = 0.02;
    Position drift{};
    for (int row = 0; row < 3; ++row) drift[row] = std::abs(shift_[row] - std::round(shift_[row]));
    for (int axis = 0; axis < 3; ++axis) {
        double length = 0;
        for (int row = 0; row < 3; ++row) {
            const double step = steps_[axis][row];
            length += std::abs(std::round(step));
            drift[row] += std::abs(step - std::round(step)) * (fromSize_[axis] - 1);
        }
        if (length != 1) return false;
    }
    return std::ranges::all_of(drift, [](double voxels) { return voxels <= rounding; });
}

double determinantOf(const Grid& grid) {
    const auto& d = grid.direction;
    return d[0] * (d[4] * d[8] - d[5] * d[7]) - d[1] * (d[3] * d[8] - d[5] * d[6]) + d[2] * (d[3] * d[7] - d[4] * d[6]);
}

std::string describe(const Grid& g) {
    std::string axes;
    for (int axis = 0; axis < 3; ++axis) {
        const auto [x, y, z] = axisOf(g, axis);
        axes += std::format(" ({:.4g}, {:.4g}, {:.4g})", x, y, z);
    }
    return std::format("{}x{}x{} voxels of {:.6g}x{:.6g}x{:.6g} mm from ({:.6g}, {:.6g}, {:.6g}) along{}", g.size[0],
                       g.size[1], g.size[2], g.spacingMm[0], g.spacingMm[1], g.spacingMm[2], g.origin.x, g.origin.y,
                       g.origin.z, axes);
}

}  // namespace limn
