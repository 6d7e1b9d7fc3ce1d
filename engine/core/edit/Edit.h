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
    std::vector<Run> runs{};  ///< In rising order, without overlap.
    std::vector<Prompt> promptsAdded{}, promptsRemoved{};
    bool joinsPrevious = false;  ///< A later part of one gesture, undone together with the edit before it.
    bool operator==(const Edit&) const = default;
};

}  // namespace limn
