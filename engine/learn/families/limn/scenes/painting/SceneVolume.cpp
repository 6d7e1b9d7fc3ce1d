#include "engine/learn/families/limn/scenes/painting/SceneVolume.h"

#include <algorithm>
#include <cmath>

namespace limn::learn {
namespace {

constexpr float far = 6;

float smoothMin(float a, float b, float width) {
    const float overlap = greater(width - std::fabs(a - b), 0);
    return lesser(a, b) - overlap * overlap / (4 * width);
}

float smoothMax(float a, float b, float width) { return -smoothMin(-a, -b, width); }

Box boxAround(Vec3 centre, Vec3 reach, float margin, Size3 size, Vec3 spacing) {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        box.begin[axis] = std::max(0, static_cast<int>((centre[axis] - reach[axis] - margin) / spacing[axis]));
        box.end[axis] =
            std::min(size[axis], static_cast<int>((centre[axis] + reach[axis] + margin) / spacing[axis]) + 2);
    }
    return box;
}

Box boxOf(const Shape::Lump& lump, float margin, Size3 size, Vec3 spacing) {
    Vec3 reach;
    for (int axis = 0; axis < 3; ++axis)
        reach[axis] = (Vec3{lump.axes.x[axis], lump.axes.y[axis], lump.axes.z[axis]} * lump.radii).length();
    return boxAround(lump.centre, reach * (lump.drum ? 1.2F : 1), margin, size, spacing);
}

Box boxOf(const Shape::Rod& rod, float margin, Size3 size, Vec3 spacing) {
    const Vec3 half = (rod.to - rod.from) * 0.5F;
    return boxAround(rod.from + half, {std::abs(half.x), std::abs(half.y), std::abs(half.z)},
                     margin + std::max(rod.fromRadius, rod.toRadius), size, spacing);
}

// Near the surface this is close to the true distance, which is all that matters here.
float ellipsoidDistance(Vec3 at, Vec3 perRadius) {
    const Vec3 scaled = at * perRadius;
    const float level = scaled.length() + 1e-6F;
    return level * (level - 1) / ((scaled * perRadius).length() + 1e-6F * perRadius.x);
}

template <class Visit>
void forEachVoxel(const Box& box, Size3 size, const Visit& visit) {
    for (int z = box.begin.k; z < box.end.k; ++z)
        for (int y = box.begin.j; y < box.end.j; ++y) {
            const std::int64_t row = size.offset(0, y, z);
            for (int x = box.begin.i, end = box.end.i; x < end; ++x) visit(row + x, x, y, z);
        }
}

Box everything(Size3 size) { return {{}, {size.x, size.y, size.z}}; }

}  // namespace

SceneVolume::SceneVolume(Size3 voxels, Vec3 spacing, Random& random)
    : size(voxels),
      values(size.voxels()),
      parts(size.voxels()),
      random_(random),
      spacing_(spacing),
      perSpacing_{1 / spacing.x, 1 / spacing.y, 1 / spacing.z} {}

SceneVolume::SceneVolume(int side, const Tissue& background, Random& random)
    : SceneVolume({side, side, side}, {1, 1, 1}, random) {
    clearance_.assign(size.voxels(), far);
    const Texture texture(random);
    forEachVoxel(everything(size), size,
                 [&](std::int64_t at, int x, int y, int z) { values[at] = texture.shade(background, far, x, y, z); });
}

void SceneVolume::avoid(std::vector<float> distances) {
    clearance_ = std::move(distances);
    for (float& clearance : clearance_) clearance = lesser(clearance, far);
}

void SceneVolume::enclose(Vec3 centre, Vec3 radii, float fat, float wall, const Tissue& muscle, std::uint8_t part,
                          float outside) {
    const Texture texture(random_);
    const Vec3 perRadius{1 / radii.x, 1 / radii.y, 1 / radii.z};
    forEachVoxel(everything(size), size, [&](std::int64_t at, int x, int y, int z) {
        const float depth = -ellipsoidDistance(vec(x, y, z) - centre, perRadius);
        if (depth > fat + 2 * wall + far + 4) return;
        const float outer = fat + 0.8F * texture.at(2, x, y, z),
                    inner = outer + wall * (1 + 0.3F * texture.at(2, y, z, x));
        const float inWall = bounded(lesser(depth - outer, inner - depth) + 0.5F, 0, 1);
        if (inWall > 0) values[at] += (texture.shade(muscle, far, x, y, z) - values[at]) * inWall;
        if (inWall > 0.5F) parts[at] = part;
        values[at] += (outside - values[at]) * bounded(0.5F - depth, 0, 1);
        clearance_[at] = lesser(far, depth - inner);
    });
}

Box SceneVolume::trace(const Shape& shape) {
    const float margin = 3 + 2 * (shape.bumps + shape.undulation), blend = shape.blend;
    const Vec3 spacing = spacing_;
    Box box;
    for (const Shape::Rod& rod : shape.rods) box = box.united(boxOf(rod, margin, size, spacing));
    for (const Shape::Lump& lump : shape.lumps)
        if (!lump.cuts) box = box.united(boxOf(lump, margin, size, spacing));
    distance_.resize(size.voxels());
    float* distance = distance_.data();
    forEachVoxel(box, size, [=](std::int64_t at, int, int, int) { distance[at] = 1e3F; });

    for (const Shape::Rod rod : shape.rods) {
        const Vec3 along = rod.to - rod.from, perLength = along * (1 / (along.dot(along) + 1e-6F));
        forEachVoxel(boxOf(rod, margin, size, spacing), size, [=](std::int64_t at, int x, int y, int z) {
            const Vec3 from = vec(x, y, z) * spacing - rod.from;
            const float share = bounded(from.dot(perLength), 0, 1);
            const float radius = rod.fromRadius + (rod.toRadius - rod.fromRadius) * share;
            distance[at] = lesser(distance[at], (from - along * share).length() - radius);
        });
    }
    for (const Shape::Lump lump : shape.lumps) {
        const Vec3 perRadius{1 / lump.radii.x, 1 / lump.radii.y, 1 / lump.radii.z};
        const float side = lump.cuts ? -1 : 1, round = lump.drum ? 0 : 1, halfHeight = lump.drum ? lump.radii.z : 1e4F;
        forEachVoxel(boxOf(lump, margin + blend, size, spacing).intersected(box), size,
                     [=](std::int64_t at, int x, int y, int z) {
                         const Vec3 local = lump.axes.project(vec(x, y, z) * spacing - lump.centre);
                         const float away = smoothMax(ellipsoidDistance({local.x, local.y, local.z * round}, perRadius),
                                                      std::fabs(local.z) - halfHeight, 1.5F);
                         distance[at] = side * smoothMin(side * distance[at], away, blend);
                     });
    }
    return box;
}

void SceneVolume::paint(const Shape& shape, const Tissue& tissue, std::uint8_t part, Placement placement) {
    const Texture surface(random_), texture(random_);
    const float reach = far + 2 * (shape.bumps + shape.undulation);
    forEachVoxel(trace(shape), size, [&](std::int64_t at, int x, int y, int z) {
        float distance = distance_[at];
        if (distance > reach || (placement.kind == Placement::Kind::Within && parts[at] != placement.host)) return;
        distance += shape.bumps * surface.at(1, x, y, z) + shape.undulation * surface.at(2, x, y, z);
        if (placement.kind == Placement::Kind::Moulded) {
            // Fat planes come and go. Clearance is only known close by, so it must not limit the depth further in.
            const float gap = greater(0, placement.gap * (1 + 0.6F * surface.at(2, z, x, y)));
            if (clearance_[at] < far) distance = smoothMax(distance, gap - clearance_[at], 2);
        }
        if (placement.kind != Placement::Kind::Within && !clearance_.empty())
            clearance_[at] = lesser(clearance_[at], distance);
        const float cover = bounded(0.5F - distance / tissue.softness, 0, 1);
        if (cover > 0) values[at] += (texture.shade(tissue, -distance, x, y, z) - values[at]) * cover;
        if (distance < 0 && part != 0) parts[at] = part;
    });
}

}  // namespace limn::learn
