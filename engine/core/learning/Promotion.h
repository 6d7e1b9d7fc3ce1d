#pragma once

#include <set>
#include <span>

#include "engine/core/training/Versions.h"

namespace limn {

/// What a new version is measured against.
struct Rivals {
    std::span<const ModelVersion> promoted;  ///< Oldest first, each with its scores at the time. The last is live.
    const Scorecard& live;                   ///< The live one's scores on today's held-out cases.
    const LabelScheme& labels;
    std::set<LabelValue> taught{};  ///< The labels that some training case holds.
};

struct Fall {
    LabelValue label = 0;
    std::string sentence;
};

/// A label that has fallen badly since that version, on the cases that both were scored on.
[[nodiscard]] std::optional<Fall> badFall(const Scorecard& now, const Scorecard& before, int version,
                                          const LabelScheme& labels);

/// Decides by its scores whether a version may go live, and fills in `promoted`, `provisional`, `reason` and
/// `fallenLabel`.
void judge(ModelVersion& candidate, const Rivals& rivals);

}  // namespace limn
