#pragma once

#include <string>

#include "engine/core/json/Json.h"

namespace limn::learn {

/// The same values as JSON, with aliases and merge keys written out. Throws Error, without a file's name.
[[nodiscard]] Json jsonOfYaml(const std::string& text);

}  // namespace limn::learn
