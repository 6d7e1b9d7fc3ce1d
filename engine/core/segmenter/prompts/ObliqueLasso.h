#pragma once

#include <array>
#include <vector>

#include "engine/core/volume/Spans.h"

namespace limn {

/// An outline in a plane that is none of the grid's slices.
class ObliqueLasso {
public:
    /// Throws Error unless the points enclose an area, and lie within a voxel or two of one plane.
    ObliqueLasso(const std::vector<VoxelIndex>& points, const Grid& grid);

    /// Whether the plane passes through the voxel.
    [[nodiscard]] bool cuts(VoxelIndex voxel) const;
    /// All such voxels of the grid.
    [[nodiscard]] Spans plane() const;
    /// How far inside the outline a voxel lies, seen across the plane. Negative outside it.
    [[nodiscard]] double depthMm(VoxelIndex voxel) const;

private:
    using Vector = std::array<double, 3>;

    [[nodiscard]] double along(const Vector& axis, VoxelIndex voxel) const;

    Grid grid_;
    Vector centre_{}, normal_{}, across_{}, down_{};
    double halfThicknessMm_ = 0;
    std::vector<std::array<double, 2>> corners_;
};

}  // namespace limn
