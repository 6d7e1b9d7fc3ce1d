#pragma once

#include <vector>

#include "engine/core/volume/Image.h"
#include "render/slice/SlicePlane.h"

// One slice of a volume, row by row from the top left.
namespace limn::render {

/// Interpolated linearly. Beyond the scan it has the image's `min`.
void reslice(const Image& image, int channel, const SlicePlane& plane, int slice, std::vector<float>& into);
/// The nearest voxels, and of a slab only the middle.
void reslice(const LabelMap& mask, const SlicePlane& plane, int slice, std::vector<LabelValue>& into);

/// The voxel that a point shows. In a slab of maxima or minima, that is the one which has its value.
[[nodiscard]] VoxelIndex voxelSeenAt(const Image& image, int channel, const SlicePlane& plane, SlicePoint point,
                                     int slice);

}  // namespace limn::render
