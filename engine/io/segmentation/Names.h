#pragma once

#include <vector>

#include "engine/io/segmentation/Segments.h"

// How segments find their labels.
namespace limn::io {

/// What each segment is called in the scheme. Where a file has names, a bare value is not taken for a named label.
[[nodiscard]] LabelScheme labelsOf(const std::vector<Segment>& segments, const LabelScheme& scheme);

/// Whether the scheme gives each of these names the same value.
[[nodiscard]] bool keepTheirValues(const LabelScheme& names, const LabelScheme& scheme);

/// Adds the names that the scheme lacks, but no "background". Each keeps its own value where that is free.
[[nodiscard]] LabelScheme withNames(LabelScheme scheme, const LabelScheme& labels);

}  // namespace limn::io
