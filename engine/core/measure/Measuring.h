#pragma once

#include <array>
#include <string>

#include "engine/core/volume/Image.h"
#include "engine/core/volume/LabelMap.h"

namespace limn {

/// Of one label that has voxels, on the image's own grid. docs/measuring.md has the definitions.
/// A figure that cannot be known is NaN.
struct LabelMeasures {
    LabelValue label = 0;
    std::int64_t voxels = 0;
    double volumeMl = 0;
    double mean = 0, deviation = 0, min = 0, max = 0, median = 0;  ///< In the image's own units.
    int lesions = 0;                                               ///< 26-connected pieces.
    double longestDiameterMm = 0;  ///< Between two voxels' centres, in one axial slice of one lesion.
    std::array<VoxelIndex, 2> diameterEnds{};
    std::int64_t unmeasuredVoxels = 0;  ///< Where the scan has no data. The intensities leave them out.
};

/// `box` must hold all the label's voxels, and at least one. Throws Error if the image has no such channel.
[[nodiscard]] LabelMeasures measure(const Image& image, int channel, const LabelMap& mask, LabelValue label,
                                    const Box& box);
/// Sentences on what the figures leave out. Empty if they are complete.
[[nodiscard]] std::string caveatOf(const LabelMeasures& measures);

}  // namespace limn
