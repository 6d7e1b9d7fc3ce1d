#pragma once

#include "engine/core/registration/Registration.h"
#include "engine/core/volume/Image.h"

// Brings what lies in the moving scan onto a grid of the fixed one.
namespace limn {

/// Trilinear. A voxel that the moving scan does not reach gets its `min`, and is `unmeasured`. Throws Error, with a
/// message that lacks its subject, if it reaches none.
[[nodiscard]] Image resampled(const Image& moving, const Grid& onto, const Registration& registration);

/// The voxels of `onto` that the structure covers most, as many as keep its volume. None if it lies outside.
/// The cost follows the box around the structure.
[[nodiscard]] Spans carried(const Spans& spans, const Grid& from, const Grid& onto, const Registration& registration);

}  // namespace limn
