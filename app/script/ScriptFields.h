#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/json/Json.h"
#include "engine/core/output/Replace.h"
#include "engine/core/volume/Label.h"

namespace limn::app {

/// Reads a request's members by type, and notes which were never asked for. A null counts as left out.
/// Everything here throws Error, naming the member, if it is missing or of another type.
class ScriptFields {
public:
    explicit ScriptFields(std::string_view line);

    bool has(const std::string& key);
    /// Not empty, unless `mayBeEmpty`.
    std::string text(const std::string& key, bool mayBeEmpty = false);
    std::string textIfAny(const std::string& key) { return has(key) ? text(key) : ""; }
    std::vector<std::string> texts(const std::string& key);
    /// The place of its text among the choices.
    std::size_t choice(const std::string& key, const std::vector<std::string_view>& choices);
    /// The row of a table that has its text as `name`.
    const auto& row(const std::string& key, const auto& table) {
        std::vector<std::string_view> names;
        names.reserve(table.size());
        for (const auto& one : table) names.push_back(one.name);
        return table[choice(key, names)];
    }
    bool flag(const std::string& key, bool otherwise);
    double number(const std::string& key);
    int whole(const std::string& key);
    std::optional<int> wholeIfAny(const std::string& key) {
        return has(key) ? std::optional(whole(key)) : std::nullopt;
    }
    std::optional<double> numberIfAny(const std::string& key) {
        return has(key) ? std::optional(number(key)) : std::nullopt;
    }
    /// One text or a list of them. None if it is left out.
    std::vector<std::string> names(const std::string& key) {
        if (!has(key)) return {};
        return object_[key].is_array() ? texts(key) : std::vector{text(key)};
    }
    int channel() { return wholeIfAny("channel").value_or(0); }
    Replace replace() { return replacing(flag("force", false)); }

    template <std::size_t Count>
    std::array<double, Count> numbers(const std::string& key) {
        requireNumbers(required(key), Count, key);
        return object_[key].get<std::array<double, Count>>();
    }
    template <std::size_t Count>
    std::vector<std::array<double, Count>> points(const std::string& key) {
        for (const Json& point : list(key, "points")) requireNumbers(point, Count, key);
        return object_[key].get<std::vector<std::array<double, Count>>>();
    }

    VoxelIndex voxel(const std::string& key);
    std::vector<VoxelIndex> voxels(const std::string& key);
    std::vector<std::vector<VoxelIndex>> paths(const std::string& key);
    LabelScheme labels(const std::string& key);

    [[nodiscard]] std::vector<std::string> unused() const;
    [[noreturn]] static void mustBe(const std::string& key, const std::string& what);

private:
    const Json& required(const std::string& key);
    const Json& list(const std::string& key, const std::string& ofWhat);
    static void requireNumbers(const Json& value, std::size_t count, const std::string& key);

    Json object_;
    std::set<std::string> asked_;
};

}  // namespace limn::app
