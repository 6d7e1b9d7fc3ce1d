#pragma once

#include <optional>

#include "engine/core/json/Json.h"

// Version 3.12.0 of the library writes an optional, but does not read one.
template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    static void to_json(ordered_json& json, const std::optional<Value>& value) {
        json = value ? ordered_json(*value) : ordered_json();
    }
    static std::optional<Value> from_json(const ordered_json& json) {
        return json.is_null() ? std::nullopt : std::optional(json.get<Value>());
    }
};
