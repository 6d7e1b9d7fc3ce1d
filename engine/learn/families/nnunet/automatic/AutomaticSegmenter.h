#pragma once

#include "engine/learn/runtime/inference/NetworkSegmenter.h"

namespace limn::learn::nnunet {

/// For nnU-Net and TotalSegmentator. It only proposes, and gives no evidence, so that no click has to wait for it.
/// Its networks are on the device only while they run.
[[nodiscard]] std::unique_ptr<Segmenter> makeAutomaticSegmenter(Model model, const InferenceOptions& options);

}  // namespace limn::learn::nnunet
