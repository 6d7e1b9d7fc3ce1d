#pragma once

#include "engine/learn/runtime/inference/NetworkSegmenter.h"
#include "engine/learn/runtime/network/Architecture.h"

namespace limn::learn {

/// A Gaussian at each click, and no mask.
extern const PromptEncoding deepEditPrompts;

/// For a model that squeezes the whole scan into one window, as DeepEdit does.
[[nodiscard]] std::unique_ptr<Segmenter> makeResizingSegmenter(Model model, const InferenceOptions& options);

}  // namespace limn::learn
