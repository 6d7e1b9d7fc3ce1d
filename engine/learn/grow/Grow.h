#pragma once

#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/core/volume/Region.h"
#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

/// The voxels that lie nearer, along the image's intensities, to `inside` than to `outside`.
[[nodiscard]] Region growFromSeeds(const Image& image, const std::vector<VoxelIndex>& inside,
                                   const std::vector<VoxelIndex>& outside, const Device& device);

}  // namespace limn::learn
