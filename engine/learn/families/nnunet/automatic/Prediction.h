#pragma once

#include <span>

#include "engine/core/Progress.h"
#include "engine/core/segmenter/Probabilities.h"
#include "engine/core/volume/Image.h"
#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/inference/WindowSettings.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn::nnunet {

/// What is asked of an automatic model.
struct Request {
    Device device;
    WindowSettings windows;
    bool withProbabilities;
    Progress progress;
};

/// As nnU-Net predicts, from the mean of the folds' logits. `channels` are the scan's, in the network's order.
[[nodiscard]] SoftProposal predict(std::span<const Model> folds, const Image& scan, const std::vector<int>& channels,
                                   const Request& request);

}  // namespace limn::learn::nnunet
