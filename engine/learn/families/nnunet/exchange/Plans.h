#pragma once

#include "engine/core/json/Json.h"
#include "engine/learn/families/nnunet/pipeline/Pipeline.h"

namespace limn::learn::nnunet {

// Between nnU-Net's plans.json and a model. Reading throws Error, with a cause that names no file, or a JSON exception.

/// With what it inherits, and in the newer format.
[[nodiscard]] Json configurationOf(const Json& plans, const std::string& name);
/// Gives the plan its network, patch and spacing, but neither inputs nor outputs.
void readNetwork(const Json& configuration, Plan& plan, Pipeline& pipeline);
void readPreprocessing(const Json& plans, const Json& configuration, Plan& plan, Pipeline& pipeline);

[[nodiscard]] Json plansFor(const Plan& plan, const Pipeline& pipeline, const std::string& configuration);

}  // namespace limn::learn::nnunet
