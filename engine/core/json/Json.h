#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace limn {

using Json = nlohmann::ordered_json;

inline constexpr int deepestJson = 64;

/// What becomes of a key that comes twice in one object. Python takes the last, so files made for it may rely on that.
enum class RepeatedKey : std::uint8_t { Refuse, TakeLast };

/// For all JSON that comes from outside. It may have comments. Throws Error if it is malformed, too deep or too large,
/// with a message that lacks its subject, as in "is not valid JSON: ...".
[[nodiscard]] Json parseJson(std::string_view text, RepeatedKey repeated = RepeatedKey::Refuse);

/// On one line, unless `indent` is given. Bytes that are not UTF-8, as in some file names, become U+FFFD.
[[nodiscard]] inline std::string dumpJson(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace limn
