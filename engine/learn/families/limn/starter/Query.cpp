#include "engine/learn/families/limn/starter/Query.h"

#include <algorithm>
#include <cmath>

#include "engine/core/volume/DistanceTransform.h"

namespace limn::learn {

Enclosure::Enclosure(const Region& lasso, bool delimits, const std::array<double, 3>& spacingMm)
    : bounds_(lasso.box), delimits_(delimits), heights_(lasso.inside.size()) {
    const auto rim = [&](int axis) { return bounds_.extent(axis) > 1 ? 1 : 0; };
    Region framed(bounds_.grown({rim(0), rim(1), rim(2)}));
    forEachVoxel(bounds_,
                 [&](VoxelIndex at) { framed.inside[framed.box.offsetOf(at)] = lasso.inside[bounds_.offsetOf(at)]; });
    const std::vector<float> depths = squaredDepths(framed, spacingMm);
    const float deepest = std::ranges::max(depths);
    forEachVoxel(bounds_, [&](VoxelIndex at) {
        if (const float depth = depths[framed.box.offsetOf(at)]; depth > 0)
            heights_[bounds_.offsetOf(at)] = depth < deepest ? (1 + std::sqrt(depth / deepest)) / 2 : 1;
    });
}

float Enclosure::heightAt(VoxelIndex voxel) const {
    if (isLasso()) return heights_[bounds_.offsetOf(voxel)];
    float depth = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const int toFace = std::min(voxel[axis] - bounds_.begin[axis], bounds_.end[axis] - 1 - voxel[axis]);
        depth = std::min(depth, static_cast<float>(2 * toFace + 1) / static_cast<float>(bounds_.extent(axis)));
    }
    return (1 + depth) / 2;
}

}  // namespace limn::learn
