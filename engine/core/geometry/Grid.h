#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "engine/core/geometry/Box.h"

namespace limn {

/// Millimetres, LPS.
struct WorldPoint {
    double x = 0, y = 0, z = 0;
};

/// Places a voxel grid in the patient. The only code that converts between the two spaces.
struct Grid {
    std::array<int, 3> size{};
    std::array<double, 3> spacingMm{1, 1, 1};
    WorldPoint origin{};                                         ///< Centre of voxel (0, 0, 0), not its corner.
    std::array<double, 9> direction{1, 0, 0, 0, 1, 0, 0, 0, 1};  ///< Row-major; the columns are the axes.

    [[nodiscard]] Box bounds() const { return {{}, {size[0], size[1], size[2]}}; }
    [[nodiscard]] std::size_t voxelCount() const { return bounds().voxelCount(); }
    [[nodiscard]] bool contains(VoxelIndex voxel) const { return bounds().contains(voxel); }
    [[nodiscard]] std::size_t offsetOf(VoxelIndex v) const {
        return (static_cast<std::size_t>(v.k) * size[1] + v.j) * size[0] + v.i;
    }
    [[nodiscard]] VoxelIndex voxelOf(std::size_t offset) const {
        const std::size_t row = offset / size[0];
        return {static_cast<int>(offset % size[0]), static_cast<int>(row % size[1]), static_cast<int>(row / size[1])};
    }
    /// Less than the product of the spacings where the axes are sheared.
    [[nodiscard]] double voxelVolumeMm3() const;

    [[nodiscard]] WorldPoint pointAt(VoxelIndex voxel) const;
    /// The nearest voxel, or nothing if the point lies outside the volume.
    [[nodiscard]] std::optional<VoxelIndex> voxelAt(WorldPoint point) const;
    /// Whether the sizes are equal and all eight corners agree within 0.01 voxel.
    [[nodiscard]] bool matches(const Grid& other) const;
};

}  // namespace limn
