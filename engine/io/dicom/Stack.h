#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "engine/io/dicom/Vector.h"

// From the positions of parallel slices to a regular grid.
namespace limn::io::dicom {

/// What the slices of a stack have in common.
struct Plane {
    std::array<int, 2> size{};  ///< Columns, then rows.
    std::array<double, 2> spacingMm{1, 1};
    Vector across{1, 0, 0}, down{0, 1, 0};
    bool hasSpacing = false, hasOrientation = false;

    [[nodiscard]] Vector normal() const { return across.cross(down); }
    /// Whether the pixels are as large, and run the same way, but for rounding.
    [[nodiscard]] bool sameAxes(const Plane& other) const;
    /// Slices that are closer than this along the normal are at one position.
    [[nodiscard]] double samePositionMm() const;
};

/// Where a slice lies in its grid, in voxels. Whole numbers mean that nothing is interpolated along that axis.
struct Placement {
    double i = 0, j = 0, k = 0;  ///< Of its first pixel.
    int first = 0, last = 0;     ///< The slices of the grid that are nearest to it, short of a wide gap.
    bool bridged = true;         ///< False if a wide gap follows, which is left blank.
};

struct Stack {
    Grid grid;                            ///< Empty if none can hold the slices.
    std::vector<Placement> placements{};  ///< One for each position.
    bool onGrid = true;                   ///< Every slice is one of the grid's, which may have more.
    bool shifted = false;                 ///< Within their planes, as under a tilted gantry.
    std::vector<std::string> warnings{};
    std::string irregular{};  ///< Why these slices make no volume, if they do not.
};

/// The positions are distinct, and rise along the normal. The first of the likely steps that fits them all is taken;
/// if none does, the positions decide. With one position, a step must be given.
[[nodiscard]] Stack stackOf(const Plane& plane, std::span<const Vector> positions,
                            std::span<const double> likelySteps = {});

}  // namespace limn::io::dicom
