#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace limn::learn {

/// The same values as JSON, with aliases and merge keys written out. Throws Error, without a file's name.
[[nodiscard]] nlohmann::ordered_json jsonOfYaml(const std::string& text, int deepest);

}  // namespace limn::learn
