#pragma once

#include <vector>

#include "engine/core/segmenter/Segmenter.h"

namespace limn {

/// For a model that takes only points: the seeds and hints of every prompt so far, less those that the mask and this
/// prompt contradict. The anchor is last.
[[nodiscard]] std::vector<Seed> seedsOf(const PromptRequest& request);

}  // namespace limn
