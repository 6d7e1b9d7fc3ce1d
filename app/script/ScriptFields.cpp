#include "app/script/ScriptFields.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/core/Error.h"

namespace limn::app {
namespace {

using Voxels = std::vector<VoxelIndex>;

constexpr std::size_t longestLine = 16 << 20;

Json parseObject(std::string_view line) {
    if (line.size() > longestLine) throw Error("The request is longer than 16 MB.");
    Json json;
    try {
        json = parseJson(line);
    } catch (const Error& error) {
        throw Error(std::string("The request ") + error.what());
    }
    if (!json.is_object()) throw Error(R"(A request is a JSON object, such as {"do":"status"}.)");
    return json;
}

// Array libraries often write whole numbers as 80.0.
template <class Integer>
bool fits(const Json& value) {
    if (!value.is_number()) return false;
    const auto number = value.get<double>();
    return number == std::floor(number) && number >= std::numeric_limits<Integer>::min() &&
           number <= std::numeric_limits<Integer>::max();
}

VoxelIndex toVoxel(const Json& value, const std::string& key) {
    if (!value.is_array() || value.size() != 3 || !std::ranges::all_of(value, fits<int>))
        throw Error("A voxel in \"" + key + "\" must be three whole numbers, [i, j, k].");
    return {value[0].get<int>(), value[1].get<int>(), value[2].get<int>()};
}

Voxels toVoxels(const Json& value, const std::string& key) {
    if (!value.is_array()) ScriptFields::mustBe(key, "a list of voxels");
    Voxels voxels;
    for (const Json& item : value) voxels.push_back(toVoxel(item, key));
    return voxels;
}

std::string toText(const Json& value, const std::string& key, bool mayBeEmpty) {
    if (!value.is_string()) ScriptFields::mustBe(key, "a string");
    auto text = value.get<std::string>();
    if ((text.empty() && !mayBeEmpty) || text.find('\0') != std::string::npos)
        ScriptFields::mustBe(key, "text that is not empty and has no NUL");
    return text;
}

}  // namespace

ScriptFields::ScriptFields(std::string_view line) : object_(parseObject(line)) {}

bool ScriptFields::has(const std::string& key) {
    asked_.insert(key);
    return object_.contains(key) && !object_[key].is_null();
}

std::string ScriptFields::text(const std::string& key, bool mayBeEmpty) {
    return toText(required(key), key, mayBeEmpty);
}

std::vector<std::string> ScriptFields::texts(const std::string& key) {
    std::vector<std::string> texts;
    for (const Json& item : list(key, "strings")) texts.push_back(toText(item, key, false));
    return texts;
}

std::size_t ScriptFields::choice(const std::string& key, const std::vector<std::string_view>& choices) {
    const std::string chosen = text(key);
    if (const auto found = std::ranges::find(choices, chosen); found != choices.end()) return found - choices.begin();
    std::string listed;
    for (const std::string_view one : choices) listed.append(one).append(", ");
    mustBe(key, "one of " + listed + "not \"" + chosen.substr(0, 40) + '"');
}

bool ScriptFields::flag(const std::string& key, bool otherwise) {
    if (!has(key)) return otherwise;
    if (!object_[key].is_boolean()) mustBe(key, "true or false");
    return object_[key].get<bool>();
}

double ScriptFields::number(const std::string& key) {
    if (!required(key).is_number()) mustBe(key, "a number");
    return object_[key].get<double>();
}

int ScriptFields::whole(const std::string& key) {
    if (!fits<int>(required(key)) || object_[key].get<int>() < 0) mustBe(key, "a whole number, 0 or more");
    return object_[key].get<int>();
}

VoxelIndex ScriptFields::voxel(const std::string& key) { return toVoxel(required(key), key); }

Voxels ScriptFields::voxels(const std::string& key) { return toVoxels(required(key), key); }

std::vector<Voxels> ScriptFields::paths(const std::string& key) {
    if (!has(key)) return {};
    std::vector<Voxels> paths;
    for (const Json& item : list(key, "paths")) {
        if (!item.is_array() || item.empty() || !item.front().is_array())
            mustBe(key, "a list of paths, each a list of voxels");
        paths.push_back(toVoxels(item, key));
    }
    return paths;
}

LabelScheme ScriptFields::labels(const std::string& key) {
    if (!has(key)) return {};
    if (!object_[key].is_object()) mustBe(key, R"(an object such as {"liver":1})");
    LabelScheme labels;
    for (const auto& [name, value] : object_[key].items()) {
        if (!fits<LabelValue>(value)) mustBe(name, "given a whole number from 1 to 65535");
        labels.push_back({.name = name, .value = value.get<LabelValue>()});
    }
    std::ranges::stable_sort(labels, {}, &Label::value);
    return labels;
}

std::vector<std::string> ScriptFields::unused() const {
    std::vector<std::string> keys;
    for (const auto& item : object_.items())
        if (!asked_.contains(item.key())) keys.push_back(item.key());
    return keys;
}

void ScriptFields::mustBe(const std::string& key, const std::string& what) {
    throw Error('"' + key + "\" must be " + what + ".");
}

const Json& ScriptFields::required(const std::string& key) {
    if (!has(key)) throw Error("The request needs \"" + key + "\".");
    return object_[key];
}

const Json& ScriptFields::list(const std::string& key, const std::string& ofWhat) {
    if (!required(key).is_array()) mustBe(key, "a list of " + ofWhat);
    return object_[key];
}

void ScriptFields::requireNumbers(const Json& value, std::size_t count, const std::string& key) {
    if (!value.is_array() || value.size() != count || !std::ranges::all_of(value, &Json::is_number))
        throw Error('"' + key + "\" needs a list of " + std::to_string(count) + " numbers.");
}

}  // namespace limn::app
