#pragma once

#include <functional>
#include <vector>

#include "engine/core/segmenter/Segmenter.h"
#include "engine/learn/runtime/data/SamplingGrid.h"
#include "engine/learn/runtime/kernels/Clicks.h"

namespace limn::learn {

/// Turns a request into clicks, for a network that takes no other kind of prompt.
class ClickEncoder {
public:
    /// A model without labels knows only the prompt's, as class 1. Throws Error if another lacks that label.
    ClickEncoder(const PromptRequest& request, const LabelScheme& modelLabels);

    /// The model's class for each stored value of the case, or 0.
    [[nodiscard]] const std::vector<std::uint8_t>& classOf() const { return classOf_; }
    /// That of the prompt's label.
    [[nodiscard]] std::uint8_t target() const { return target_; }

    /// `pointOf` takes an upright voxel to the network's grid.
    [[nodiscard]] std::vector<Click> at(const std::function<Size3(VoxelIndex)>& pointOf) const;
    [[nodiscard]] std::vector<Click> on(const SamplingGrid& grid) const {
        return at([&](VoxelIndex upright) { return grid.nearest(upright); });
    }

private:
    std::vector<std::uint8_t> classOf_;
    std::uint8_t target_ = 0;
    std::vector<Click> upright_;  ///< In the scan's voxels. The anchor is last.
};

}  // namespace limn::learn
