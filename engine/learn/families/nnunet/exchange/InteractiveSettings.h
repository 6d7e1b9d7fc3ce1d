#pragma once

#include "engine/core/json/Json.h"
#include "engine/learn/families/nnunet/pipeline/Pipeline.h"

namespace limn::learn::nnunet {

// Between nnInteractive's inference_info.json and a model. Reading throws as in Plans.h.

void readInteractiveSettings(const Json& settings, Pipeline& pipeline);
/// Reorders the first layer's weights, if the settings give the prompts other channels than the usual ones.
void useUsualChannels(const Json& settings, Model& model);

[[nodiscard]] Json interactiveSettingsFor(const Pipeline& pipeline);

}  // namespace limn::learn::nnunet
