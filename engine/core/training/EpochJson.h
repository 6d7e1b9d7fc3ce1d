#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/core/training/Training.h"

// An epoch as `limn train --log` documents it.
namespace limn {

[[nodiscard]] nlohmann::ordered_json packEpoch(const EpochReport& report);
/// Throws one of nlohmann's exceptions if it is no epoch.
[[nodiscard]] EpochReport unpackEpoch(const nlohmann::ordered_json& json);

}  // namespace limn
