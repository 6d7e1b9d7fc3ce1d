#include "engine/io/demo/PhantomVolume.h"

namespace limn::io::phantom {
namespace {

constexpr int textureSize = 32;

Grid scanGrid() {
    Grid grid{.size = {192, 160, 96}, .spacingMm = {1.8, 1.8, 2.5}};
    const WorldPoint last = grid.pointAt({191, 159, 95});
    grid.origin = {-last.x / 2, -last.y / 2, -last.z / 2};
    return grid;
}

void blurAlong(std::vector<float>& values, std::size_t stride) {
    const std::vector<float> sharp = values;
    for (std::size_t n = stride; n + stride < values.size(); ++n)
        values[n] = 0.8F * sharp[n] + 0.1F * (sharp[n - stride] + sharp[n + stride]);
}

}  // namespace

PhantomVolume::PhantomVolume(Random& random)
    : grid_(scanGrid()), texture_(std::size_t{textureSize} * textureSize * textureSize), voxels_(grid_.voxelCount()) {
    const float build = random.between(0.9F, 1.03F);
    step_ = Vec{1.8F, 1.8F, 2.5F} / (Vec{build, build, 0.97F} + random.within({0.025F, 0.05F, 0.06F}));
    const Vec shift = random.within({5, 5, 9}) + Vec{0, 5, 4};
    const std::array<Vec, 3> steps{{{step_.x, 0, 0}, {0, step_.y, 0}, {0, 0, step_.z}}};
    const std::array<Vec, 3> bends{{{0, 4, 5}, {3, 0, 5}, {5, 3, 0}}};
    for (int axis = 0; axis < 3; ++axis) {
        const Vec bend = random.within(bends[axis]);
        const float phase = random.between(0, 6.3F), pace = random.between(0.025F, 0.045F);
        for (int n = 0; n < grid_.size[axis]; ++n) {
            const float along = static_cast<float>(n) - static_cast<float>(grid_.size[axis] - 1) / 2;
            parts_[axis].push_back(steps[axis] * along + bend * std::sin(phase + pace * along) +
                                   (axis == 0 ? shift : Vec{}));
        }
    }
    for (float& value : texture_) value = random.between(-1, 1);
}

VoxelIndex PhantomVolume::voxelNear(Vec p) const {
    VoxelIndex voxel{grid_.size[0] / 2, grid_.size[1] / 2, grid_.size[2] / 2};
    for (int round = 0; round < 3; ++round) {
        const Vec miss = (p - pointAt(voxel.i, voxel.j, voxel.k)) / step_;
        const std::array by{miss.x, miss.y, miss.z};
        for (int axis = 0; axis < 3; ++axis)
            voxel[axis] = std::clamp(voxel[axis] + static_cast<int>(std::lround(by[axis])), 0, grid_.size[axis] - 1);
    }
    return voxel;
}

Box PhantomVolume::boxAround(const Bounds& bounds) const {
    Box box;
    const Vec span = bounds.high - bounds.low;
    for (const float x : {0.0F, 0.5F, 1.0F})
        for (const float y : {0.0F, 0.5F, 1.0F})
            for (const float z : {0.0F, 0.5F, 1.0F})
                box = box.united(Box::around(voxelNear(bounds.low + Vec{span.x * x, span.y * y, span.z * z})));
    return box.grown({2, 2, 1}).intersected(grid_.bounds());
}

void PhantomVolume::addVessel(const Tube& tube, float hounsfield, LabelValue within) {
    visit(tube.bounds(), [&](Vec p, Voxel& voxel) {
        if (voxel.label == within) voxel.blend(tube(p), hounsfield);
    });
}

float PhantomVolume::texture(Vec p, float sizeMm) const {
    const Vec at = p * (1 / sizeMm) + Vec{1024, 1024, 1024};
    const int i = static_cast<int>(at.x), j = static_cast<int>(at.y), k = static_cast<int>(at.z);
    const Vec share = at - Vec{static_cast<float>(i), static_cast<float>(j), static_cast<float>(k)};
    const auto row = [&](int y, int z) {
        const float* values =
            &texture_[static_cast<std::size_t>(z % textureSize * textureSize + y % textureSize) * textureSize];
        return mix(values[i % textureSize], values[(i + 1) % textureSize], share.x * share.x * (3 - 2 * share.x));
    };
    const float y = share.y * share.y * (3 - 2 * share.y), z = share.z * share.z * (3 - 2 * share.z);
    return mix(mix(row(j, k), row(j + 1, k), y), mix(row(j, k + 1), row(j + 1, k + 1), y), z);
}

LabelValue PhantomVolume::labelAt(Vec p) const { return voxels_[grid_.offsetOf(voxelNear(p))].label; }

Image PhantomVolume::scanned(Random& random) const {
    Image image{.grid = grid_};
    image.voxels.reserve(voxels_.size());
    const float noise = random.between(11, 18);
    std::vector<float> slice(static_cast<std::size_t>(grid_.size[0]) * grid_.size[1]);
    for (auto voxel = voxels_.begin(); voxel != voxels_.end();) {
        for (float& value : slice) {
            const float tissue = (voxel++)->hounsfield;
            value = tissue + random.normal() * (tissue < -990 ? noise / 4 : noise);
        }
        blurAlong(slice, 1);
        blurAlong(slice, grid_.size[0]);
        for (const float value : slice)
            image.voxels.push_back(static_cast<float>(static_cast<int>(std::max(value + 1024.5F, 0.0F)) - 1024));
    }
    const auto [min, max] = std::ranges::minmax(image.voxels);
    image.min = min;
    image.max = max;
    return image;
}

LabelMap PhantomVolume::labels() const {
    LabelMap map(grid_);
    std::ranges::transform(voxels_, map.voxels.begin(), &Voxel::label);
    return map;
}

}  // namespace limn::io::phantom
