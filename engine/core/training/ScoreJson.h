#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/core/training/Versions.h"

// Scores, as the study store keeps them and as processes send them.
namespace limn {

void to_json(nlohmann::ordered_json& json, const CaseScore& score);
void from_json(const nlohmann::ordered_json& json, CaseScore& score);

[[nodiscard]] std::string encodeScores(const Scorecard& scores);
/// Throws Error if the text holds none.
[[nodiscard]] Scorecard decodeScores(const std::string& text);

}  // namespace limn
