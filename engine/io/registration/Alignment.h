#pragma once

#include <stop_token>

#include "engine/core/Progress.h"
#include "engine/core/registration/Affine.h"
#include "engine/core/volume/Image.h"

namespace limn::io::registration {

/// The rigid or affine map from one equalised scan into another, which should be the larger: samples are taken in the
/// first, and it is looked for all over the second. `voxelMm` is the size of the coarser original's voxels.
/// Throws Error if the result cannot be trusted.
[[nodiscard]] Affine align(const Image& part, const Image& whole, double voxelMm, const Affine& start, bool rigid,
                           const Progress& progress, const std::stop_token& stop);

}  // namespace limn::io::registration
