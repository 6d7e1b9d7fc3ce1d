#pragma once

#include "engine/learn/runtime/inference/NetworkSegmenter.h"

namespace limn::learn {

/// For a model of named labels, which works in windows at the spacing that it was trained at.
[[nodiscard]] std::unique_ptr<Segmenter> makePlannedSegmenter(Model model, const InferenceOptions& options);

}  // namespace limn::learn
