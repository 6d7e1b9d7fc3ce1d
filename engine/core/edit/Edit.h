#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/segmenter/prompts/Prompt.h"
#include "engine/core/volume/LabelMap.h"

namespace limn {

/// Voxels that follow each other in one row and change alike.
struct Run {
    std::uint64_t offset = 0;
    std::uint32_t length = 0;
    LabelValue before = 0, after = 0;
    bool byHandBefore = false, byHandAfter = false;  ///< The model never overturns a voxel that was set by hand.
    bool operator==(const Run&) const = default;
};

/// One reversible change to a case: the unit of undo, of storage and of redrawing.
struct Edit {
    /// The two that replace whole labels. The values are part of the study store's format.
    enum class Origin : std::uint8_t { Other, Proposal, Import };

    std::vector<Run> runs{};  ///< In rising order, without overlap.
    std::vector<Prompt> promptsAdded{}, promptsRemoved{};
    bool joinsPrevious = false;  ///< A later part of one gesture, undone together with the edit before it.
    Origin origin = Origin::Other;

    /// Whether it gives the prompt of the edit before it another answer. It removes that prompt and adds it again.
    [[nodiscard]] bool isAlternative() const { return !promptsAdded.empty() && promptsAdded == promptsRemoved; }
    bool operator==(const Edit&) const = default;
};

/// The edit that takes this one back.
[[nodiscard]] Edit reversed(Edit edit);
/// The runs that do what `first` and then `second` do, without the voxels that end as they began.
[[nodiscard]] std::vector<Run> combined(std::vector<Run> first, std::vector<Run> second);

}  // namespace limn
