#pragma once

#include <vector>

#include "engine/core/segmenter/prompts/Prompt.h"
#include "engine/core/volume/Spans.h"

namespace limn {

/// A voxel that belongs to a label, or does not.
struct Seed {
    VoxelIndex voxel;
    LabelValue label = 0;
    bool include = true;
};

/// What a prompt of any kind means. It is the same in the patient whatever the file's axis order.
struct Guidance {
    std::vector<Seed> seeds;  ///< On the prompt, or deep inside it with the deepest first. Never empty.
    std::vector<Seed> hints;  ///< Just outside a box or a lasso, with the opposite sense.
    Spans forced;             ///< A click's voxel or a scribble's path. It changes whatever the model says.
    Spans enclosed;           ///< What a box or a lasso is around.
    Box limit;                ///< Nothing changes outside it. Only a 3D box has less than the whole grid.
    Box slice;                ///< That of a flat box or a lasso, in which only enclosed voxels change. Else empty.
    Spans plane;              ///< Likewise, the voxels that an oblique lasso's plane passes through.

    [[nodiscard]] Spans drawnIn(const Grid& grid) const { return plane.empty() ? spansOf(slice, grid) : plane; }
};

/// Throws Error if the points do not suit the prompt's kind or the grid.
[[nodiscard]] Guidance guidanceOf(const Prompt& prompt, const Grid& grid);

/// The voxels inside a box, or inside and on a lasso in a slice, over `prompt.bounds()`. A click or a scribble encloses
/// none. The same in the patient whatever the file's axis order. Throws Error as guidanceOf does.
[[nodiscard]] Region enclosedBy(const Prompt& prompt, const Grid& grid);

/// Whether a voxel that holds this value is as the seed says.
[[nodiscard]] inline bool agrees(const Seed& seed, LabelValue value) { return (value == seed.label) == seed.include; }

[[nodiscard]] inline double squaredDistanceMm(VoxelIndex a, VoxelIndex b, const Grid& grid) {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
        const double along = (a[axis] - b[axis]) * grid.spacingMm[axis];
        sum += along * along;
    }
    return sum;
}

}  // namespace limn
