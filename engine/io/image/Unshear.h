#pragma once

#include "engine/core/volume/Image.h"

namespace limn::io {

/// Resamples an image, linearly, onto square axes that cover all of it. The first axis and the plane of the slices
/// stay. What lies outside the image takes its least value, and is unmeasured.
/// Throws Error if the result would be past the limits.
[[nodiscard]] Image unsheared(const Image& image);

}  // namespace limn::io
