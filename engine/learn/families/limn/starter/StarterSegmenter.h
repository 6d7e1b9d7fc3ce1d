#pragma once

#include "engine/learn/runtime/inference/NetworkSegmenter.h"

namespace limn::learn {

/// For a class-agnostic model, which works at whatever scale the structure needs. It places its own windows.
[[nodiscard]] std::unique_ptr<Segmenter> makeStarterSegmenter(Model model, const InferenceOptions& options);

}  // namespace limn::learn
