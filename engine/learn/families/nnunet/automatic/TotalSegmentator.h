#pragma once

#include "engine/learn/families/nnunet/automatic/Prediction.h"

namespace limn::learn::nnunet {

/// As TotalSegmentator runs a task: at its spacing, one part after another, each over the ones before.
/// It leaves out the parts that have none of the `wanted` labels.
[[nodiscard]] SoftProposal predictInParts(const Model& task, const Image& scan, int channel,
                                          const std::vector<LabelValue>& wanted, const Request& request);

}  // namespace limn::learn::nnunet
