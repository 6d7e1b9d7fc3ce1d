#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

/// JSON strings must be UTF-8 and file names need not be, so any other text travels as a list of bytes.
[[nodiscard]] inline Json packText(const std::string& text) {
    Json plain = text;
    const auto dump = [&](auto onBadByte) { return plain.dump(-1, ' ', false, onBadByte); };
    if (dump(Json::error_handler_t::ignore) == dump(Json::error_handler_t::replace)) return plain;
    return std::vector<std::uint8_t>(text.begin(), text.end());
}

[[nodiscard]] inline std::string unpackText(const Json& json) {
    if (json.is_string()) return json.get<std::string>();
    const auto bytes = json.get<std::vector<std::uint8_t>>();
    return {bytes.begin(), bytes.end()};
}

/// A number that is not finite is written as null.
[[nodiscard]] inline std::optional<double> unpackNumber(const Json& object, const char* key) {
    if (!object.contains(key) || object[key].is_null()) return std::nullopt;
    return object[key].get<double>();
}

}  // namespace limn
