#pragma once

#include <vector>

#include "engine/core/volume/Spans.h"

namespace limn::io {

/// Merges readers' outlines of one structure: the voxels that STAPLE finds more likely in it than not. It weighs each
/// reader by an estimate of their sensitivity and specificity over the box around all outlines and one voxel more, so
/// the scan's size does not matter. An empty outline counts as a reader who found nothing.
[[nodiscard]] Spans staple(const std::vector<Spans>& outlines, const Grid& grid);

}  // namespace limn::io
