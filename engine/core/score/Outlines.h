#pragma once

#include <map>

#include "engine/core/volume/Spans.h"

namespace limn {

/// A mask as each label's voxels, so that work on it follows the labels and not the scan.
using Outlines = std::map<LabelValue, Spans>;

/// Of the labels that have voxels.
[[nodiscard]] inline Outlines outlinesOf(const LabelMap& mask) {
    Outlines outlines;
    for (const Span row : spansOf(mask.grid.bounds(), mask.grid))
        forEachValue(mask, row, [&](Span span, LabelValue value) {
            if (value != 0) append(outlines[value], span);
        });
    return outlines;
}

}  // namespace limn
