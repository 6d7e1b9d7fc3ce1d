#pragma once

#include <array>
#include <optional>

#include "engine/core/volume/Derivation.h"
#include "engine/core/volume/Spans.h"

namespace limn {

struct Brush {
    static constexpr double largestRadiusMm = 500;

    double radiusMm = 0;            ///< Covers the voxels whose centres lie within it, so 0 is a single voxel.
    std::optional<int> discAxis{};  ///< A disc across this axis of the file, in place of a sphere.
};

/// How far the brush reaches along each axis: the whole voxels that fit in its radius, in millimetres.
[[nodiscard]] std::array<double, 3> reachMm(const Brush& brush, const Grid& grid);

/// What the brush covers when it is put on each of the voxels. Throws Error if its radius or axis is out of range.
[[nodiscard]] Spans swept(const Spans& voxels, const Brush& brush, const Grid& grid);

/// The voxels whose centres lie within the margins of one of these. Between two directions, the margin is an ellipse.
/// None may be negative.
[[nodiscard]] Spans grown(const Spans& voxels, const Margins& mm, const Grid& grid);

}  // namespace limn
