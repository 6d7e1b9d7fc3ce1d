#pragma once

#include <vector>

#include "engine/core/volume/Segments.h"

// A network gives each voxel one class, so it learns a liver as what its tumour leaves of it. Label::within says how to
// make the liver whole again.
namespace limn {

/// Takes in what one finished case shows. Its segments are in the scheme's values. A label counts as lying inside a
/// larger one from nine tenths of its voxels on, and no longer does once a case has less than half of them there.
[[nodiscard]] LabelScheme withNestingOf(LabelScheme scheme, const std::vector<Segment>& segments);

/// The label itself, and then those that lie inside it.
[[nodiscard]] std::vector<LabelValue> partsOf(LabelValue label, const LabelScheme& scheme);

/// A model's labels as a case takes them over: those that lie inside others overlap.
[[nodiscard]] LabelScheme nestedOverlapping(LabelScheme scheme);

/// A model's proposal, with each label whole.
[[nodiscard]] Segmentation nestedSegmentsOf(const LabelMap& proposal, const LabelScheme& scheme);

}  // namespace limn
