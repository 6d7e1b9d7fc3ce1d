#include "engine/core/geometry/Grid.h"

#include <cmath>

namespace limn {
namespace {

using Vector = std::array<double, 3>;

double tripleProduct(const Vector& a, const Vector& b, const Vector& c) {
    return a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) + a[2] * (b[0] * c[1] - b[1] * c[0]);
}

// Cramer's rule rather than a transpose, because real files have slightly skewed axes.
Vector continuousIndex(const Grid& grid, WorldPoint point) {
    std::array<Vector, 3> step{};
    for (int axis = 0; axis < 3; ++axis)
        for (int row = 0; row < 3; ++row) step[axis][row] = grid.direction[row * 3 + axis] * grid.spacingMm[axis];
    const Vector to{point.x - grid.origin.x, point.y - grid.origin.y, point.z - grid.origin.z};
    const double volume = tripleProduct(step[0], step[1], step[2]);
    return {tripleProduct(to, step[1], step[2]) / volume, tripleProduct(step[0], to, step[2]) / volume,
            tripleProduct(step[0], step[1], to) / volume};
}

}  // namespace

double Grid::voxelVolumeMm3() const {
    const auto& d = direction;
    const double squareness = std::abs(tripleProduct({d[0], d[1], d[2]}, {d[3], d[4], d[5]}, {d[6], d[7], d[8]}));
    constexpr double rounding = 1e-6;
    return spacingMm[0] * spacingMm[1] * spacingMm[2] * (std::abs(squareness - 1) < rounding ? 1 : squareness);
}

WorldPoint Grid::pointAt(VoxelIndex voxel) const {
    Vector point{origin.x, origin.y, origin.z};
    for (int row = 0; row < 3; ++row)
        for (int axis = 0; axis < 3; ++axis) point[row] += direction[row * 3 + axis] * spacingMm[axis] * voxel[axis];
    return {point[0], point[1], point[2]};
}

std::optional<VoxelIndex> Grid::voxelAt(WorldPoint point) const {
    const Vector index = continuousIndex(*this, point);
    VoxelIndex voxel;
    for (int axis = 0; axis < 3; ++axis) {
        const double nearest = std::floor(index[axis] + 0.5);
        if (std::isnan(nearest) || nearest < 0 || nearest >= size[axis]) return std::nullopt;
        voxel[axis] = static_cast<int>(nearest);
    }
    return voxel;
}

bool Grid::matches(const Grid& other) const {
    if (size != other.size) return false;
    for (int corner = 0; corner < 8; ++corner) {
        VoxelIndex voxel;
        for (int axis = 0; axis < 3; ++axis) voxel[axis] = ((corner >> axis) & 1) * (size[axis] - 1);
        const Vector index = continuousIndex(*this, other.pointAt(voxel));
        for (int axis = 0; axis < 3; ++axis)
            if (!(std::abs(index[axis] - voxel[axis]) <= 0.01)) return false;
    }
    return true;
}

}  // namespace limn
