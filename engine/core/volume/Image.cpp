#include "engine/core/volume/Image.h"

#include <algorithm>

namespace limn {

bool Image::looksLikeCt() const {
    constexpr float belowFat = -150;
    if (channels != 1 || min >= belowFat) return false;
    if (!modality.empty()) return modality == "CT";
    if (min <= -10000 || max >= 70000) return false;

    // A prime stride wraps round the volume without keeping step with its rows.
    constexpr std::size_t mostSamples = 1 << 14, stride = 2'654'435'761;
    const std::size_t samples = std::min(voxels.size(), mostSamples);
    std::size_t low = 0;
    for (std::size_t n = 0; n < samples; ++n) low += voxels[n * stride % voxels.size()] < belowFat ? 1 : 0;
    return low * 200 > samples;
}

}  // namespace limn
