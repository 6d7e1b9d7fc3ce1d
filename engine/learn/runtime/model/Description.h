#pragma once

#include "engine/core/json/Json.h"
#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/runtime/model/ModelParts.h"

// What a model file says of itself, as JSON. docs/models.md has the keys.
namespace limn::learn {

inline constexpr int modelFormat = 2;

[[nodiscard]] Json describe(const Model& model);
/// Without weights. Throws Error, or a JSON exception, if the description is not sound.
[[nodiscard]] Model modelDescribed(const Json& description, const ModelParts& parts);

}  // namespace limn::learn
