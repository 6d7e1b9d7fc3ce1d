#pragma once

#include <nlohmann/json.hpp>

#include "engine/learn/runtime/network/Model.h"

// What a model file says of itself, as JSON. docs/models.md has the keys.
namespace limn::learn {

inline constexpr int modelFormat = 2;

[[nodiscard]] nlohmann::ordered_json describe(const Model& model);
/// Without weights. Throws Error, or a JSON exception, if the description is not sound.
[[nodiscard]] Model modelDescribed(const nlohmann::ordered_json& description);

}  // namespace limn::learn
