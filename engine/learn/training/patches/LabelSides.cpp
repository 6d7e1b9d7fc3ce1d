#include "engine/learn/training/patches/LabelSides.h"

#include <algorithm>
#include <cmath>

#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {
namespace {

// In deviations. The middle of a shape that lies wholly to one side of a plane is at least 1.7 of them from it.
constexpr float clearance = 1.25F;

struct Whereabouts {
    int part = 0;  ///< Negative for the two middles.
    Vec3 mean{}, deviation{};
};

Whereabouts whereaboutsOf(const Landmarks& part) {
    Whereabouts found{part.part};
    for (int axis = 0; axis < 3; ++axis) {
        std::vector<float> along(part.inside.size());
        std::ranges::transform(part.inside, along.begin(), [&](Vec3 point) { return point[axis]; });
        const Moments moments = momentsOf(along);
        found.mean[axis] = static_cast<float>(moments.mean);
        found.deviation[axis] = static_cast<float>(moments.deviation);
    }
    return found;
}

}  // namespace

void LabelSides::count(const CachedCase& cached, int weight) {
    std::vector<Whereabouts> others{{-1, cached.view().size.centre()}, {-2, cached.bodyCentre()}};
    for (const Landmarks& part : cached.landmarks()) {
        const Whereabouts own = whereaboutsOf(part);
        for (const Whereabouts& other : others) {
            Tally& tally = tallies_[{own.part, other.part}];
            tally.cases += weight;
            for (int axis = 0; axis < 3; ++axis)
                if (const float apart = own.mean[axis] - other.mean[axis];
                    std::abs(apart) > clearance * (own.deviation[axis] + other.deviation[axis]))
                    tally.lead[axis] += apart > 0 ? weight : -weight;
        }
        others.push_back(own);
    }
}

bool LabelSides::matterAlong(int axis) const {
    return std::ranges::any_of(tallies_, [&](const auto& entry) {
        return entry.second.cases > 0 && 2 * std::abs(entry.second.lead[axis]) >= entry.second.cases;
    });
}

}  // namespace limn::learn
