#pragma once

#include <array>
#include <optional>
#include <string>

#include "engine/core/geometry/Grid.h"

namespace limn {

/// Takes the indices of one grid to those of the same place in another.
class IndexMap {
public:
    using Position = std::array<double, 3>;

    IndexMap(const Grid& from, const Grid& to);

    [[nodiscard]] Position operator()(const Position& from) const {
        Position to = shift_;
        for (int axis = 0; axis < 3; ++axis)
            for (int row = 0; row < 3; ++row) to[row] += steps_[axis][row] * from[axis];
        return to;
    }
    [[nodiscard]] Position operator()(VoxelIndex v) const { return (*this)(Position{1.0 * v.i, 1.0 * v.j, 1.0 * v.k}); }
    /// Nothing if it lies outside.
    [[nodiscard]] std::optional<VoxelIndex> nearest(VoxelIndex from) const {
        const Position to = (*this)(from);
        VoxelIndex voxel;
        for (int axis = 0; axis < 3; ++axis) {
            if (!(to[axis] >= -0.5 && to[axis] < toSize_[axis] - 0.5)) return std::nullopt;
            const double fromEdge = to[axis] + 0.5;
            voxel[axis] = std::min(static_cast<int>(fromEdge), toSize_[axis] - 1);
        }
        return voxel;
    }
    /// The lowest and the highest indices that a box reaches, to its voxels' faces.
    [[nodiscard]] std::array<Position, 2> reachOf(const Box& box) const;
    /// The other grid's voxels around that.
    [[nodiscard]] Box boxReachedBy(const Box& box) const;
    /// Whether each voxel is one of the other grid's, or would be if that were larger.
    [[nodiscard]] bool movesWholeVoxels() const;

private:
    std::array<int, 3> fromSize_, toSize_;
    std::array<Position, 3> steps_{};
    Position shift_{};
};

/// Negative where the axes are left-handed.
[[nodiscard]] double determinantOf(const Grid& grid);
/// For messages: its size, spacing, origin and axes.
[[nodiscard]] std::string describe(const Grid& grid);

}  // namespace limn
