#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/json/Json.h"

// What JSON cannot hold as it is.
namespace limn {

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
