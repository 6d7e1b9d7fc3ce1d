#pragma once

#include <vector>

#include "engine/core/geometry/Orientation.h"
#include "engine/core/segmenter/Segmenter.h"
#include "engine/learn/families/nnunet/pipeline/Pipeline.h"

namespace limn::learn::nnunet {

/// A prompt as nnInteractive draws it. Like all in this folder, it lies along the network's axes.
struct Mark {
    static constexpr int firstChannel = 2, firstThinChannel = 4, channels = 8;

    int channel;
    Box box;
    std::vector<float> values;
};

/// The label's prompts, with the request's own last. `order` is that of inNetworkOrder.
[[nodiscard]] std::vector<Mark> marksOf(const PromptRequest& request, const Grid& order, const Pipeline& pipeline);

/// Voxels of the file, over a box that just holds them.
[[nodiscard]] Region turnedRegion(const Spans& spans, const Grid& order);

}  // namespace limn::learn::nnunet
