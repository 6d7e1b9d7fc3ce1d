#pragma once

#include <string>
#include <string_view>

// Names compare as a person reads them. Letter case, Unicode's composed and
// full-width forms, invisible characters, the kind of dash or quote, and the spaces around a name do not count. Any run
// of spaces and `_` is one space. Accents count.
namespace limn {

/// Equal for names that read the same, so it can key a map. Bytes that are not UTF-8 are taken as Latin-1.
[[nodiscard]] std::string nameKey(std::string_view name);
[[nodiscard]] bool sameName(std::string_view a, std::string_view b);

}  // namespace limn
