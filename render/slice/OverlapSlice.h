#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/edit/LayeredMask.h"
#include "render/case/Palette.h"
#include "render/slice/SliceSteps.h"

namespace limn::render {

/// Up to 32 overlapping labels in one slice, with a bit for each. They then cost one pass over the pixels together.
struct OverlapSlice {
    using Bits = std::uint32_t;

    std::vector<LabelValue> labels{};  ///< From the lowest bit on, the smallest first.
    std::vector<Bits> bits{};          ///< Row by row from the top left.
    std::vector<Columns> used{};       ///< In each row.
};

/// For the labels that the palette shows and the slice cuts, the largest first. It reuses the memory of `into`.
void sliceOverlapping(const LayeredMask& mask, const Palette& palette, const SlicePlane& plane, int slice,
                      std::vector<OverlapSlice>& into);

}  // namespace limn::render
