#pragma once

#include <string>
#include <vector>

#include "engine/core/volume/LabelMap.h"

namespace limn {

/// How likely a model finds each of its outputs, on a scan's own grid. The background has what the others leave.
struct Probabilities {
    static constexpr float certain = 65535;
    /// Less is kept as 0, so that an output takes memory only around its structure.
    static constexpr float least = 1e-4F;

    struct Output {
        std::string name;
        LabelValue paints = 0;
        LabelMap levels{};   ///< From 0 to `certain`.
        int precedence = 0;  ///< Where regions overlap, the highest wins.
    };

    std::vector<Output> outputs{};  ///< At least one.
    bool ofRegions = false;         ///< Each is then a decision of its own, and they need not add up to 1.
};

/// The likeliest label of each voxel, or the winner among the regions that are likelier than not.
[[nodiscard]] LabelMap likeliestLabels(const Probabilities& probabilities);

struct SoftProposal {
    LabelMap mask;
    Probabilities probabilities;
};

}  // namespace limn
