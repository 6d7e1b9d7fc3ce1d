#pragma once

#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/core/volume/Region.h"
#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

struct GeodesicSettings {
    Vec3 spacing{1, 1, 1};
    float lambda = 1;    ///< 0 measures length alone, and 1 change of intensity alone.
    int iterations = 4;  ///< Of six sweeps each. Paths that wind need more.
};

/// The generalised geodesic distance transform, by raster sweeps. `distance` starts at 0 on the sources and at a large
/// value elsewhere. `image` holds one or more channels.
void transformGeodesic(const Device& device, const DeviceArray<float>& image, DeviceArray<float>& distance, Size3 size,
                       const GeodesicSettings& settings);

/// The voxels that lie nearer, along the image's intensities, to `inside` than to `outside`.
[[nodiscard]] Region growFromSeeds(const Image& image, const std::vector<VoxelIndex>& inside,
                                   const std::vector<VoxelIndex>& outside, const Device& device);

}  // namespace limn::learn
