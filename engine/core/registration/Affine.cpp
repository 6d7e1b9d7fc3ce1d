#include "engine/core/registration/Affine.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace limn {

Affine Affine::rotation(const Vector& degrees, const Vector& centre) {
    const double length = std::hypot(degrees[0], degrees[1], degrees[2]);
    if (length == 0) return {};
    const double x = degrees[0] / length, y = degrees[1] / length, z = degrees[2] / length;
    const double angle = length * std::numbers::pi / 180, c = std::cos(angle), s = std::sin(angle), t = 1 - c;
    const Affine turn{{t * x * x + c, t * x * y - s * z, t * x * z + s * y, 0,  //
                       t * x * y + s * z, t * y * y + c, t * y * z - s * x, 0,  //
                       t * x * z - s * y, t * y * z + s * x, t * z * z + c, 0}};
    return shift(centre) * turn * shift({-centre[0], -centre[1], -centre[2]});
}

Affine Affine::placing(const Grid& grid) {
    Affine result = shift({grid.origin.x, grid.origin.y, grid.origin.z});
    for (int row = 0; row < 3; ++row)
        for (int axis = 0; axis < 3; ++axis)
            result.rows[row * 4 + axis] = grid.direction[row * 3 + axis] * grid.spacingMm[axis];
    return result;
}

Affine Affine::operator*(const Affine& first) const {
    Affine result;
    for (int index = 0; index < 4; ++index) {
        const Vector values = index < 3 ? linear(first.column(index)) : (*this)(first.column(index));
        for (int row = 0; row < 3; ++row) result.rows[row * 4 + index] = values[row];
    }
    return result;
}

double Affine::stretch(int axis) const { return std::hypot(rows[axis], rows[4 + axis], rows[8 + axis]); }

double Affine::determinant() const {
    const auto& m = rows;
    return m[0] * (m[5] * m[10] - m[6] * m[9]) - m[1] * (m[4] * m[10] - m[6] * m[8]) +
           m[2] * (m[4] * m[9] - m[5] * m[8]);
}

double Affine::degrees() const {
    const double sine = std::hypot(rows[9] - rows[6], rows[2] - rows[8], rows[4] - rows[1]) / 2;
    const double cosine = (rows[0] + rows[5] + rows[10] - std::cbrt(determinant())) / 2;
    return std::atan2(sine, cosine) * 180 / std::numbers::pi;
}

bool Affine::isUsable() const {
    constexpr double farthestMm = 1e7, mostStretch = 1e3, leastVolume = 1e-6;
    for (int row = 0; row < 3; ++row)
        if (!(stretch(row) < mostStretch && std::abs(column(3)[row]) < farthestMm)) return false;
    return std::abs(determinant()) > leastVolume;
}

Affine Affine::inverse() const {
    const auto at = [&](int row, int index) { return rows[row % 3 * 4 + index % 3]; };
    const double volume = determinant();
    Affine result;
    for (int r = 0; r < 3; ++r)
        for (int c = 0; c < 3; ++c)
            result.rows[c * 4 + r] =
                (at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1)) / volume;
    return result * shift({-rows[3], -rows[7], -rows[11]});
}

Grid Affine::moved(Grid grid) const {
    const Affine place = *this * placing(grid);
    grid.origin = {place.rows[3], place.rows[7], place.rows[11]};
    for (int axis = 0; axis < 3; ++axis) {
        grid.spacingMm[axis] = place.stretch(axis);
        for (int row = 0; row < 3; ++row)
            grid.direction[row * 3 + axis] = place.column(axis)[row] / grid.spacingMm[axis];
    }
    return grid;
}

Box Affine::reachOf(const Box& box) const {
    constexpr double far = 1e6;  // Beyond any grid, and within an int.
    Box reach;
    forEachVoxel({{}, {2, 2, 2}}, [&](VoxelIndex corner) {
        Vector from{};
        for (int axis = 0; axis < 3; ++axis) from[axis] = (corner[axis] == 0 ? box.begin : box.end)[axis] - 0.5;
        const Vector to = (*this)(from);
        VoxelIndex voxel;
        for (int axis = 0; axis < 3; ++axis)
            voxel[axis] = static_cast<int>(std::lround(std::clamp(to[axis], -far, far)));
        reach = reach.united(Box::around(voxel));
    });
    return reach;
}

Affine::Vector centreOf(const Grid& grid) {
    return Affine::placing(grid)({(grid.size[0] - 1) / 2.0, (grid.size[1] - 1) / 2.0, (grid.size[2] - 1) / 2.0});
}

}  // namespace limn
