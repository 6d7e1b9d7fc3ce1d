#pragma once

#include <set>
#include <span>

#include "engine/core/training/Versions.h"

namespace limn {

/// What a new version is measured against.
struct Baseline {
    std::span<const ModelVersion> promoted;  ///< Oldest first, each with its scores at the time. The last is live.
    const Scorecard& live;                   ///< The live one's scores on today's held-out cases.
    const LabelScheme& labels;
    std::set<LabelValue> taught{};  ///< The labels that some training case holds.
    bool liveIsEnsemble = false;    ///< The new version then comes from only one of its networks.
};

/// Decides by its scores whether a version may go live, and fills in `promoted`, `provisional`, `reason` and
/// `fallenLabel`.
void judge(ModelVersion& candidate, const Baseline& baseline);

/// Promotes the version at that index, and none of the later ones.
void promoteByHand(std::span<ModelVersion> oldestFirst, std::size_t index, const LabelScheme& labels);

}  // namespace limn
