#pragma once

#include "engine/learn/runtime/inference/NetworkSegmenter.h"

namespace limn::learn::nnunet {

/// For nnInteractive, which answers prompts for any label and proposes nothing.
[[nodiscard]] std::unique_ptr<Segmenter> makeInteractiveSegmenter(Model model, const InferenceOptions& options);

}  // namespace limn::learn::nnunet
