#pragma once

#include <vector>

#include "engine/core/edit/ToolSettings.h"
#include "engine/core/volume/Image.h"

// Lesions as what is brighter than its surroundings, on the image's own grid. Pieces are 26-connected.
namespace limn {

struct Uptake {
    Spans voxels;
    VoxelIndex hottest;
    LesionLevels levels;
};

/// The piece at or above a share of its own maximum, found uphill from a voxel. Where that would run into something so
/// much hotter that it is another lesion, the two are parted along the valley. Throws Error if nothing stands out
/// there.
[[nodiscard]] Uptake uptakeAtShare(const Image& image, int channel, VoxelIndex voxel, double share);
/// The piece at or above a value, at the voxel or uphill from it. Throws Error if there is none.
[[nodiscard]] Uptake uptakeAtValue(const Image& image, int channel, VoxelIndex voxel, float threshold);
/// Every such piece of these voxels, the hottest first.
[[nodiscard]] std::vector<Uptake> allUptake(const Image& image, int channel, const Spans& within, float threshold);

/// The highest mean of a sphere of 1 mL that is centred on one of the voxels. Voxels count by their share in it.
[[nodiscard]] double peakOf(const Image& image, int channel, const Spans& voxels);

/// The same lesion on another grid, where `resampled` is at or above its threshold.
[[nodiscard]] Spans uptakeOn(const Image& resampled, const Image& own, int channel, const Uptake& uptake);

}  // namespace limn
