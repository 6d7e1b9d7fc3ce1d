#pragma once

#include <optional>

#include "engine/core/score/Outlines.h"
#include "engine/core/segmenter/prompts/Guidance.h"
#include "engine/core/volume/Label.h"

namespace limn {

/// The voxel that lies deepest, in millimetres, inside any region that one of the labels misses (an include click)
/// or wrongly holds (an exclude click). The volume's edge counts as outside. A tie goes to the include click, then to
/// the first voxel in upright order. Nothing if those labels are right already.
[[nodiscard]] std::optional<Seed> nextClick(const LabelMap& truth, const LabelMap& mask, const LabelScheme& labels);
/// The same, for every label that either has.
[[nodiscard]] std::optional<Seed> nextClick(const Outlines& truth, const Outlines& mask, const Grid& grid);

}  // namespace limn
