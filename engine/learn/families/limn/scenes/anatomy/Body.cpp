#include "engine/learn/families/limn/scenes/anatomy/Body.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "engine/learn/families/limn/scenes/anatomy/Depths.h"
#include "engine/learn/families/limn/scenes/painting/Shapes.h"

namespace limn::learn {
namespace {

constexpr int hullSides = 32, fillersOfAKind = 6;
constexpr float fatMm = 11, skinMm = 1.5F;

// For each voxel, how many mm it lies inside the convex outline of the labels in its own and nearby axial slices.
std::vector<float> hullDepths(const Phantom& phantom) {
    const Size3 size = phantom.size;
    const Vec3 mm = phantom.spacingMm;
    std::vector<float> depths(size.voxels(), 1e4F);
    for (int side = 0; side < hullSides; ++side) {
        const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(side) / hullSides;
        const Vec3 outward = Vec3{std::cos(angle), std::sin(angle), 0} * mm;
        std::vector<float> reach(size.z, -1e4F), smooth = reach;
        for (int row = 0; row < size.rows(); ++row) {
            const int step = outward.x > 0 ? -1 : 1;
            int x = step > 0 ? 0 : size.x - 1;
            while (x >= 0 && x < size.x && phantom.partOf[size.rowStart(row) + x] == 0) x += step;
            if (x >= 0 && x < size.x)
                reach[row / size.y] = greater(reach[row / size.y], outward.dot(vec(x, row % size.y, 0)));
        }
        for (int z = 0; z < size.z; ++z)
            for (int other = 0; other < size.z; ++other) {
                const float away = static_cast<float>(z - other) * mm.z;
                smooth[z] = greater(smooth[z], reach[other] - away * away / 40);
            }
        for (int row = 0; row < size.rows(); ++row) {
            const float first = smooth[row / size.y] - outward.y * static_cast<float>(row % size.y);
            float* out = &depths[size.rowStart(row)];
            for (int x = 0; x < size.x; ++x) out[x] = lesser(out[x], first - outward.x * static_cast<float>(x));
        }
    }
    return depths;
}

std::uint8_t addFillers(Phantom& phantom, TissueKind kind, int count) {
    const auto first = static_cast<std::uint8_t>(phantom.parts.size());
    while (count-- > 0)
        phantom.parts.push_back({.kind = kind, .twin = static_cast<std::uint8_t>(phantom.parts.size())});
    return first;
}

std::vector<std::uint8_t> clutter(Phantom& phantom, const std::vector<float>& hull) {
    std::vector<float> distances(hull.size());
    const std::vector<std::uint8_t> depths = depthsOf(phantom);
    for (std::size_t at = 0; at < hull.size(); ++at)
        distances[at] = lesser(
            hull[at], static_cast<float>(phantom.partOf[at] == 0 ? depths[at] : -depths[at]) / Phantom::depthsPerMm);
    Random random(hull.size());
    SceneVolume volume(phantom.size, phantom.spacingMm, random);
    volume.avoid(std::move(distances));

    const bool hasGut = std::ranges::count(phantom.parts, TissueKind::Gut, &Phantom::Part::kind) > 0;
    const std::uint8_t muscles = addFillers(phantom, TissueKind::Muscle, fillersOfAKind),
                       others = addFillers(phantom, hasGut ? TissueKind::Gut : TissueKind::Unknown, fillersOfAKind),
                       vessels = addFillers(phantom, TissueKind::Vein, 1);
    const Vec3 extent = vec(phantom.size.x, phantom.size.y, phantom.size.z) * phantom.spacingMm;
    const int attempts = static_cast<int>(std::min(4000.F, extent.x * extent.y * extent.z / 3000));
    for (int attempt = 0; attempt < attempts; ++attempt) {
        const Vec3 at = (random.inCube(0.5F) + Vec3{0.5F, 0.5F, 0.5F}) * extent;
        if (volume.clearanceAt(at) < 3) continue;
        const Placement placement{.gap = random.chance(0.3F) ? 0 : random.uniform(0.5F, 2.5F)};
        const float draw = random.uniform(), radius = random.logUniform(5, 20);
        const int which = random.integer(0, fillersOfAKind - 1);
        const Vec3 heading = random.direction();
        if (draw < 0.3F)
            volume.paint(shapes::tree(random, at, radius / 8, 35), {}, vessels, placement);
        else if (draw < (hasGut ? 0.45F : 0.8F))
            volume.paint(shapes::tube(random, at, Vec3{0, 0, 2} + heading, radius, 70, 0.1F), {}, muscles + which,
                         placement);
        else if (hasGut)
            volume.paint(shapes::tube(random, at, heading, 0.7F * radius, 50, 0.55F), {}, others + which, placement);
        else
            volume.paint(shapes::lobed(random, at, radius, 0.5F), {}, others + which, placement);
    }
    return std::move(volume.parts);
}

}  // namespace

void fillBody(Phantom& phantom) {
    const std::vector<float> hull = hullDepths(phantom);
    const auto labelled = std::ranges::count_if(phantom.partOf, [](std::uint8_t part) { return part != 0; });
    const bool dense = 4 * labelled > 3 * std::ranges::count_if(hull, [](float depth) { return depth > 0; });
    phantom.parts[0].kind = dense ? TissueKind::Air : TissueKind::Fat;
    if (dense) return;

    const std::vector<std::uint8_t> fillers = clutter(phantom, hull);
    const std::uint8_t skin = addFillers(phantom, TissueKind::Skin, 1), air = addFillers(phantom, TissueKind::Air, 1);
    for (std::size_t at = 0; at < hull.size(); ++at)
        if (phantom.partOf[at] == 0)
            phantom.partOf[at] = hull[at] < -fatMm - skinMm ? air : (hull[at] < -fatMm ? skin : fillers[at]);
}

}  // namespace limn::learn
