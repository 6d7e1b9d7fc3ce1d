#pragma once

#include <array>
#include <string>
#include <vector>

#include "engine/core/geometry/Ruler.h"
#include "engine/core/volume/Image.h"
#include "engine/core/volume/LabelMap.h"

namespace limn {

/// Of one label that has voxels, or of one of its lesions, on the image's own grid. The manual's page on measuring
/// has the definitions. A figure that cannot be known is NaN.
struct LabelMeasures {
    LabelValue label = 0;
    std::int64_t voxels = 0;
    double volumeMl = 0;
    double mean = 0, deviation = 0, min = 0, max = 0, median = 0;  ///< In the image's own units.
    int lesions = 0;                                               ///< 26-connected pieces.
    double longestDiameterMm = 0;  ///< Between two voxels' centres, in one axial slice of one lesion.
    std::array<VoxelIndex, 2> diameterEnds{};
    std::int64_t unmeasuredVoxels = 0;  ///< Where the scan has no data. The intensities leave them out.
    double shortDiameterMm = 0;         ///< The widest at right angles to the longest, in its slice and lesion.
    std::array<VoxelIndex, 2> shortEnds{};
    double peak = 0, glycolysis = 0;         ///< Only of a PET, and the second only in SUV: its mean times the volume.
    std::vector<LabelMeasures> ofLesions{};  ///< The largest first, and at most `mostLesionsListed`.
};

inline constexpr std::size_t mostLesionsListed = 500;

/// An image's channel that gives the intensities. It may lie on another grid than the labels, as a fused one does.
struct MeasuredImage {
    const Image& image;
    int channel = 0;
};

/// `scan` is the case's image, and there is at least one voxel. Throws Error if there is no such channel.
[[nodiscard]] LabelMeasures measure(const Image& scan, LabelValue label, const Spans& voxels, MeasuredImage on);
/// A lesion's long and short axis, at right angles, and each as long as its figure.
[[nodiscard]] std::vector<Ruler> axesOf(const LabelMeasures& lesion, const Grid& grid);
/// Sentences on what the figures leave out. Empty if they are complete.
[[nodiscard]] std::string caveatOf(const LabelMeasures& measures);

}  // namespace limn
