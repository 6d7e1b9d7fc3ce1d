#pragma once

#include "engine/learn/runtime/inference/NetworkSegmenter.h"

namespace limn::learn {

/// For a model that squeezes the whole scan into one window, as DeepEdit does.
[[nodiscard]] std::unique_ptr<Segmenter> makeResizingSegmenter(Model model, const InferenceOptions& options);

}  // namespace limn::learn
