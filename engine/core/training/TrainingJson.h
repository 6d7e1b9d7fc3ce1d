#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/core/training/Training.h"
#include "engine/core/training/Versions.h"

namespace limn {

/// As `limn train --log` documents it.
[[nodiscard]] nlohmann::ordered_json packEpoch(const EpochReport& report);
/// Throws one of nlohmann's exceptions if it is no epoch.
[[nodiscard]] EpochReport unpackEpoch(const nlohmann::ordered_json& json);

/// As the study store keeps it.
void to_json(nlohmann::ordered_json& json, const CaseScore& score);
void from_json(const nlohmann::ordered_json& json, CaseScore& score);

[[nodiscard]] std::string encodeScores(const Scorecard& scores);
/// Throws Error if the text holds none.
[[nodiscard]] Scorecard decodeScores(const std::string& text);

}  // namespace limn
