#pragma once

#include <string>

#include "engine/core/json/Json.h"
#include "engine/io/file/TextFile.h"

namespace limn::io {

/// Reads JSON as editors save it: see readTextFile and parseJson. Throws Error.
[[nodiscard]] Json readJsonFile(const TextFile& file);

/// The member whose key matches in any letter case, spaces around it aside; null if there is none.
[[nodiscard]] const Json& member(const Json& object, const char* key);

/// A string without the spaces around it, or a number's digits; empty for anything else.
[[nodiscard]] std::string textOf(const Json& value);

}  // namespace limn::io
