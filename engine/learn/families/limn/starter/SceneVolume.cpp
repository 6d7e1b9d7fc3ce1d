#include "engine/learn/families/limn/starter/SceneVolume.h"

#include <algorithm>
#include <cmath>

namespace limn::learn {
namespace {

constexpr float far = 6;

// Smooth noise of deviation 1 that repeats every 64 voxels. Each solid reads it from an offset of its own.
class Noise {
public:
    Noise(Vec3 blur, std::uint32_t seed) : values_(tile.voxels()) {
        for (std::size_t index = 0; index < values_.size(); ++index) values_[index] = randomNormal(seed, index);
        for (int axis = 0; axis < 3; ++axis) blurAlong(values_, tile, axis, blur[axis], true);
        double sum = 0, squares = 0;
        for (const float value : values_) sum += value, squares += value * value;
        const double mean = sum / tile.voxels(), deviation = std::sqrt(squares / tile.voxels() - mean * mean);
        for (float& value : values_) value = static_cast<float>((value - mean) / deviation);
    }
    [[nodiscard]] float at(int x, int y, int z) const { return values_[tile.offset(x & 63, y & 63, z & 63)]; }

private:
    static constexpr Size3 tile{64, 64, 64};
    std::vector<float> values_;
};

class Texture {
public:
    explicit Texture(Random& random) : shift_{random.integer(0, 63), random.integer(0, 63), random.integer(0, 63)} {}

    // Scales 0 to 2 are fine, medium and coarse; 3 runs in streaks along z.
    [[nodiscard]] float at(int scale, int x, int y, int z) const {
        return noises_[scale].at(x + shift_.x, y + shift_.y, z + shift_.z);
    }

    [[nodiscard]] float shade(const Tissue& tissue, float depth, int x, int y, int z) const {
        float value = tissue.value;
        if (tissue.blotchShare > 0) {
            const float excess = at(tissue.blotchScale, x + 31, y + 17, z) - 3.4F * (0.5F - tissue.blotchShare);
            value += (tissue.blotch - value) * bounded(0.5F + 2.5F * excess, 0, 1);
        }
        value += (tissue.aboveLevel - value) * bounded(tissue.level - static_cast<float>(y), 0, 1);
        if (tissue.rimWidth > 0) {
            const float width = tissue.rimWidth * (1 + 0.25F * at(1, x + 11, y, z + 29));
            const float strength = greater(0.1F, 1 + tissue.rimFade * at(2, x + 23, y + 41, z));
            value += (tissue.rim - value) * strength * bounded(width - depth + 0.5F, 0, 1);
        }
        return value + tissue.grain * at(0, x, y, z) + tissue.mottle * at(1, x, y, z) + tissue.drift * at(2, x, y, z) +
               tissue.fibres * at(3, x, y, z);
    }

private:
    static const std::array<Noise, 4>& noises() {
        static const std::array<Noise, 4> all{Noise({0.9F, 0.9F, 0.9F}, 1), Noise({2.2F, 2.2F, 2.2F}, 2),
                                              Noise({6, 6, 6}, 3), Noise({0.8F, 1.3F, 7}, 4)};
        return all;
    }

    const std::array<Noise, 4>& noises_ = noises();
    Size3 shift_;
};

float smoothMin(float a, float b, float width) {
    const float overlap = greater(width - std::fabs(a - b), 0);
    return lesser(a, b) - overlap * overlap / (4 * width);
}

float smoothMax(float a, float b, float width) { return -smoothMin(-a, -b, width); }

Box boxAround(Vec3 centre, Vec3 reach, float margin, Size3 size) {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        box.begin[axis] = std::max(0, static_cast<int>(centre[axis] - reach[axis] - margin));
        box.end[axis] = std::min(size[axis], static_cast<int>(centre[axis] + reach[axis] + margin) + 2);
    }
    return box;
}

Box boxOf(const Shape::Lump& lump, float margin, Size3 size) {
    Vec3 reach;
    for (int axis = 0; axis < 3; ++axis)
        reach[axis] = (Vec3{lump.axes.x[axis], lump.axes.y[axis], lump.axes.z[axis]} * lump.radii).length();
    return boxAround(lump.centre, reach * (lump.drum ? 1.2F : 1), margin, size);
}

Box boxOf(const Shape::Rod& rod, float margin, Size3 size) {
    const Vec3 half = (rod.to - rod.from) * 0.5F;
    return boxAround(rod.from + half, {std::abs(half.x), std::abs(half.y), std::abs(half.z)},
                     margin + std::max(rod.fromRadius, rod.toRadius), size);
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

SceneVolume::SceneVolume(int side, const Tissue& background, Random& random)
    : size{side, side, side},
      values(size.voxels()),
      parts(size.voxels()),
      random_(random),
      clearance_(size.voxels(), far),
      distance_(size.voxels()) {
    const Texture texture(random);
    forEachVoxel(everything(size), size,
                 [&](std::int64_t at, int x, int y, int z) { values[at] = texture.shade(background, far, x, y, z); });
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
    Box box;
    for (const Shape::Rod& rod : shape.rods) box = box.united(boxOf(rod, margin, size));
    for (const Shape::Lump& lump : shape.lumps)
        if (!lump.cuts) box = box.united(boxOf(lump, margin, size));
    float* distance = distance_.data();
    forEachVoxel(box, size, [=](std::int64_t at, int, int, int) { distance[at] = 1e3F; });

    for (const Shape::Rod rod : shape.rods) {
        const Vec3 along = rod.to - rod.from, perLength = along * (1 / (along.dot(along) + 1e-6F));
        forEachVoxel(boxOf(rod, margin, size), size, [=](std::int64_t at, int x, int y, int z) {
            const Vec3 from = vec(x, y, z) - rod.from;
            const float share = bounded(from.dot(perLength), 0, 1);
            const float radius = rod.fromRadius + (rod.toRadius - rod.fromRadius) * share;
            distance[at] = lesser(distance[at], (from - along * share).length() - radius);
        });
    }
    for (const Shape::Lump lump : shape.lumps) {
        const Vec3 perRadius{1 / lump.radii.x, 1 / lump.radii.y, 1 / lump.radii.z};
        const float side = lump.cuts ? -1 : 1, round = lump.drum ? 0 : 1, halfHeight = lump.drum ? lump.radii.z : 1e4F;
        forEachVoxel(boxOf(lump, margin + blend, size).intersected(box), size,
                     [=](std::int64_t at, int x, int y, int z) {
                         const Vec3 local = lump.axes.project(vec(x, y, z) - lump.centre);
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
        if (placement.kind != Placement::Kind::Within) clearance_[at] = lesser(clearance_[at], distance);
        const float cover = bounded(0.5F - distance / tissue.softness, 0, 1);
        if (cover > 0) values[at] += (texture.shade(tissue, -distance, x, y, z) - values[at]) * cover;
        if (distance < 0 && part != 0) parts[at] = part;
    });
}

}  // namespace limn::learn
