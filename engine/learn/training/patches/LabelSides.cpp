#include "engine/learn/training/patches/LabelSides.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {
namespace {

// In deviations. The middle of a shape that lies wholly to one side of a plane is at least 1.7 of them from it.
constexpr float clearance = 1.25F;

struct Whereabouts {
    int part = 0;  ///< Negative for the two middles.
    Vec3 mean{}, deviation{};
    float voxels = 0;
    std::vector<std::pair<int, int>> quartiles{};
};

Whereabouts whereaboutsOf(const Landmarks& part) {
    Whereabouts found{.part = part.part, .voxels = static_cast<float>(part.voxels), .quartiles = part.quartiles};
    for (int axis = 0; axis < 3; ++axis) {
        std::vector<float> along(part.inside.size());
        std::ranges::transform(part.inside, along.begin(), [&](Vec3 point) { return point[axis]; });
        const Moments moments = momentsOf(along);
        found.mean[axis] = static_cast<float>(moments.mean);
        found.deviation[axis] = static_cast<float>(moments.deviation);
    }
    return found;
}

bool areTwins(const Whereabouts& one, const Whereabouts& other, float midplane) {
    const auto alike = [](float a, float b) { return std::max(a, b) <= 1.6F * std::min(a, b) + 0.5F; };
    const float apart = std::abs(one.mean.x - other.mean.x);
    bool twins = alike(one.voxels, other.voxels) && std::abs(one.mean.x + other.mean.x - 2 * midplane) < apart / 3;
    for (int axis = 0; axis < 3; ++axis)
        twins = twins && alike(one.deviation[axis], other.deviation[axis]) &&
                (axis == 0 || std::abs(one.mean[axis] - other.mean[axis]) < one.deviation[axis]);
    // Two things that merely lie opposite each other are told apart by how they look, and must keep their labels.
    return twins && std::ranges::equal(one.quartiles, other.quartiles, [](const auto& ours, const auto& theirs) {
               return ours.first <= theirs.second && theirs.first <= ours.second;
           });
}

}  // namespace

void LabelSides::count(const CachedCase& cached, int weight) {
    std::vector<Whereabouts> others{{-1, cached.view().size.centre()}, {-2, cached.bodyCentre()}};
    for (const Landmarks& part : cached.landmarks()) {
        const Whereabouts own = whereaboutsOf(part);
        for (const Whereabouts& other : others) {
            Tally& tally = tallies_[{own.part, other.part}];
            tally.cases += weight;
            if (other.part > 0 && areTwins(own, other, cached.bodyCentre().x)) tally.twins += weight;
            for (int axis = 0; axis < 3; ++axis)
                if (const float apart = own.mean[axis] - other.mean[axis];
                    std::abs(apart) > clearance * (own.deviation[axis] + other.deviation[axis]))
                    tally.lead[axis] += apart > 0 ? weight : -weight;
        }
        others.push_back(own);
    }
}

bool LabelSides::hasSide(const Tally& tally, int axis) {
    return tally.cases > 0 && 2 * std::abs(tally.lead[axis]) >= tally.cases;
}

bool LabelSides::matterAlong(int axis) const {
    return std::ranges::any_of(tallies_, [&](const auto& entry) { return hasSide(entry.second, axis); });
}

std::optional<ClassTable> LabelSides::mirrorImages() const {
    ClassTable images{};
    std::iota(images.begin(), images.end(), 0);
    const auto isPaired = [&](int part) { return part > 0 && images[part] != part; };
    for (const auto& [parts, tally] : tallies_) {
        if (!hasSide(tally, 0) || 2 * tally.twins <= tally.cases) continue;
        if (isPaired(parts.first) || isPaired(parts.second)) return std::nullopt;
        std::swap(images[parts.first], images[parts.second]);
    }
    for (const auto& [parts, tally] : tallies_)
        if (hasSide(tally, 0) && !isPaired(parts.first) && !isPaired(parts.second)) return std::nullopt;
    return images;
}

}  // namespace limn::learn
