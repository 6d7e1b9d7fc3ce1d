#pragma once

#include <memory>
#include <vector>

#include "engine/core/segmenter/Segmenter.h"

namespace limn {

/// Proposes by the mean of its members' probabilities, in the values of the first. They may be of any families.
/// Throws Error unless all know the same labels by name.
[[nodiscard]] std::unique_ptr<Segmenter> makeEnsemble(std::vector<std::unique_ptr<Segmenter>> members, ModelInfo info);

/// What is true of several models together: they have learned from all that any has, under all of their licences.
[[nodiscard]] ModelInfo infoOfEnsemble(const std::vector<ModelInfo>& members);

/// Applies ModelInfo::keepsLargest.
void postprocess(LabelMap& mask, const ModelInfo& model);

}  // namespace limn
