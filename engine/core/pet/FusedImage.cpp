#include "engine/core/pet/FusedImage.h"

#include "engine/core/geometry/IndexMap.h"

namespace limn {

Spans centresInside(const Spans& voxels, const Grid& from, const Grid& onto) {
    if (voxels.empty() || from.matches(onto)) return voxels;
    const Region region = regionOf(voxels, from, boxOf(voxels, from));
    const IndexMap back(onto, from);
    Spans inside;
    forEachVoxel(IndexMap(from, onto).boxReachedBy(region.box), [&](VoxelIndex voxel) {
        if (const auto at = back.nearest(voxel); at && region.contains(*at)) append(inside, Span::of(voxel, onto));
    });
    return inside;
}

}  // namespace limn
