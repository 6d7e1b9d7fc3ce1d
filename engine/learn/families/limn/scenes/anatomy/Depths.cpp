#include "engine/learn/families/limn/scenes/anatomy/Depths.h"

#include <algorithm>
#include <array>

namespace limn::learn {
namespace {

struct SurfaceVoxel {
    std::int64_t at;
    float share;   // Of its neighbourhood that is of its own part.
    float stepMm;  // To the nearest voxel of another part.
};

std::vector<SurfaceVoxel> surfaceVoxels(const Phantom& phantom) {
    const Size3 size = phantom.size;
    std::vector<SurfaceVoxel> surface;
    for (int row = 0; row < size.rows(); ++row) {
        std::array<const std::uint8_t*, 9> rows{};
        for (int near = 0; near < 9; ++near)
            rows[near] =
                &phantom.partOf[size.nearest(vec(0, row % size.y + near % 3 - 1, row / size.y + near / 3 - 1))];
        for (int x = 0; x < size.x; ++x) {
            const int left = std::max(x - 1, 0), right = std::min(x + 1, size.x - 1);
            const std::uint8_t own = rows[4][x];
            float step = 1e9F;
            if (rows[4][left] != own || rows[4][right] != own) step = phantom.spacingMm.x;
            if (rows[3][x] != own || rows[5][x] != own) step = lesser(step, phantom.spacingMm.y);
            if (rows[1][x] != own || rows[7][x] != own) step = lesser(step, phantom.spacingMm.z);
            if (step == 1e9F) continue;
            int same = 0;
            for (const std::uint8_t* near : rows) same += (near[left] == own) + (near[x] == own) + (near[right] == own);
            surface.push_back({size.rowStart(row) + x, static_cast<float>(same) / 27, step});
        }
    }
    return surface;
}

std::uint8_t depthSteps(float mm) {
    return static_cast<std::uint8_t>(bounded(mm * Phantom::depthsPerMm + 0.5F, 1, 255));
}

}  // namespace

std::vector<std::uint8_t> depthsOf(const Phantom& phantom) {
    const std::vector<SurfaceVoxel> surface = surfaceVoxels(phantom);
    std::array<double, 256> shares{}, counts{};
    for (const SurfaceVoxel& voxel : surface)
        shares[phantom.partOf[voxel.at]] += voxel.share, ++counts[phantom.partOf[voxel.at]];

    // A voxel at a step's corner lies shallower than its part's average, which is half a voxel: thin parts do not
    // shrink.
    std::vector<std::uint8_t> depths(phantom.partOf.size(), 255);
    for (const SurfaceVoxel& voxel : surface) {
        const std::uint8_t part = phantom.partOf[voxel.at];
        const float excess = voxel.share - static_cast<float>(shares[part] / counts[part]);
        depths[voxel.at] = depthSteps(voxel.stepMm * bounded(0.5F + 2.6F * excess, 0.05F, 0.95F));
    }

    // City-block distances overstate oblique ones, so steps count a little less than they are.
    std::int64_t step = 1;
    for (int axis = 0; axis < 3; step *= phantom.size[axis++]) {
        const int cost = depthSteps(0.9F * phantom.spacingMm[axis]);
        const std::int64_t run = step * phantom.size[axis];
        for (std::uint8_t* line = depths.data(); line < depths.data() + depths.size(); line += run) {
            for (std::int64_t at = step; at < run; ++at) line[at] = std::min<int>(line[at], line[at - step] + cost);
            for (std::int64_t at = run - step - 1; at >= 0; --at)
                line[at] = std::min<int>(line[at], line[at + step] + cost);
        }
    }
    return depths;
}

}  // namespace limn::learn
