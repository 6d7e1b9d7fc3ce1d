#pragma once

#include <array>

#include "engine/core/geometry/Grid.h"

namespace limn {

/// A linear map and a shift.
struct Affine {
    using Vector = std::array<double, 3>;

    std::array<double, 12> rows{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};  ///< The top three of a 4x4 matrix.

    [[nodiscard]] static Affine shift(const Vector& by) { return {{1, 0, 0, by[0], 0, 1, 0, by[1], 0, 0, 1, by[2]}}; }
    /// Right-handed about the direction of `degrees`, by its length.
    [[nodiscard]] static Affine rotation(const Vector& degrees, const Vector& centre);
    /// From a grid's indices to millimetres.
    [[nodiscard]] static Affine placing(const Grid& grid);

    /// Without the shift, as for a direction.
    [[nodiscard]] Vector linear(const Vector& v) const {
        return {rows[0] * v[0] + rows[1] * v[1] + rows[2] * v[2], rows[4] * v[0] + rows[5] * v[1] + rows[6] * v[2],
                rows[8] * v[0] + rows[9] * v[1] + rows[10] * v[2]};
    }
    [[nodiscard]] Vector operator()(const Vector& point) const {
        const Vector turned = linear(point);
        return {turned[0] + rows[3], turned[1] + rows[7], turned[2] + rows[11]};
    }
    /// `first`, and then this.
    [[nodiscard]] Affine operator*(const Affine& first) const;
    bool operator==(const Affine&) const = default;

    [[nodiscard]] Vector column(int index) const { return {rows[index], rows[4 + index], rows[8 + index]}; }
    /// The length that a unit step along an axis gets.
    [[nodiscard]] double stretch(int axis) const;
    [[nodiscard]] double determinant() const;
    /// The angle of a rotation, and near that of the rotation within any other map.
    [[nodiscard]] double degrees() const;
    /// Whether its numbers are of a size that two scans of a patient could give. It then has an inverse.
    [[nodiscard]] bool isUsable() const;
    [[nodiscard]] Affine inverse() const;
    /// The grid whose voxels lie where this takes those of `grid`.
    [[nodiscard]] Grid moved(Grid grid) const;
    /// The box of voxels whose centres this can take the faces of `box` to, from indices to indices.
    [[nodiscard]] Box reachOf(const Box& box) const;
};

[[nodiscard]] inline Affine::Vector positionOf(VoxelIndex v) { return {1.0 * v.i, 1.0 * v.j, 1.0 * v.k}; }
/// In millimetres.
[[nodiscard]] Affine::Vector centreOf(const Grid& grid);

}  // namespace limn
