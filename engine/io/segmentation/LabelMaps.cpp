#include "engine/io/segmentation/LabelMaps.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <pugixml.hpp>
#include <ranges>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/json/Json.h"
#include "engine/core/volume/Scheme.h"
#include "engine/core/volume/Spans.h"
#include "engine/io/file/JsonFile.h"
#include "engine/io/file/Limits.h"
#include "engine/io/segmentation/LabelTable.h"
#include "engine/io/volume/Formats.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* namesField = "labels";
constexpr const char* countsField = "label_voxels";

/// Null unless it is JSON that is short enough to be a table.
Json jsonInHeader(std::string_view text) try {
    return parseJson(text.substr(0, std::min<std::size_t>(text.find('\0'), 4 << 20)), RepeatedKey::TakeLast);
} catch (const Error&) {
    return {};
}

LabelScheme namesInField(const std::string& text, const fs::path& file) try {
    LabelScheme names;
    for (const Json& entry : jsonInHeader(text).get<Json::array_t>())
        names.push_back({.name = unpackText(entry.at(1)),
                         .value = entry.at(0),
                         .colour = entry.at(2).get<std::array<std::uint8_t, 3>>(),
                         .terminology = unpackText(entry.at(3))});
    return names;
} catch (const Json::exception&) {
    throw Error(file, "is damaged: the names of its labels cannot be read.");
}

/// `<Label Key="5" Red="0.0" Green="1.0" Blue="1.0" Alpha="1"><![CDATA[liver]]></Label>`
LabelScheme namesInCaretTable(std::string_view xml, const fs::path& file) {
    pugi::xml_document table;
    if (const auto parsed = table.load_buffer(xml.data(), xml.size()); !parsed)
        throw Error(file, std::format("is damaged: the labels in its header are no XML ({}).", parsed.description()));
    LabelScheme names;
    for (const pugi::xml_node label : table.first_child().children("Label")) {
        const auto number = [&](const char* name) { return numberIn(label.attribute(name).value()); };
        const double key = number("Key").value_or(number("Index").value_or(-1));
        if (!(key >= 0 && key <= UINT16_MAX) || key != std::floor(key))
            throw Error(file, "is damaged: a label in its header has no value from 0 to 65535.");
        const auto part = [&](const char* colour) {
            return static_cast<std::uint8_t>(std::lround(std::clamp(number(colour).value_or(0), 0.0, 1.0) * 255));
        };
        names.push_back(
            {trimmed(label.text().get()), static_cast<LabelValue>(key), {part("Red"), part("Green"), part("Blue")}});
        checkLabelCount(file, names.size() - 1);
    }
    return names;
}

LabelScheme namesInExtension(std::string_view text, const fs::path& file) {
    constexpr std::string_view close = "</LabelTable>";
    if (const std::size_t begin = text.find("<LabelTable>"); begin != std::string_view::npos)
        return namesInCaretTable(std::string(text.substr(begin, text.find(close) - begin)).append(close), file);
    const Json json = jsonInHeader(text);
    const auto isNamedValue = [](const auto& item) { return numberIn(item.key()) && item.value().is_string(); };
    const bool bare = json.is_object() && std::ranges::all_of(json.items(), isNamedValue);
    const Json& labels = bare ? json : member(json, "labels");
    return labels.is_object() ? labelsInJson(labels, file).withIgnored() : LabelScheme();
}

/// As "1:30,2:20". Another order of the axes keeps it.
std::string voxelCountsOf(const LabelMap& mask) {
    std::string text;
    for (const auto& [value, count] : voxelsByValue(mask))
        text += std::format("{}{}:{}", text.empty() ? "" : ",", value, count);
    return text.empty() ? "none" : text;
}

}  // namespace

LabelScheme namesInHeader(const fs::path& file) {
    if (!isSurelyVolume(file)) return {};
    const StoredVolume header = explainingFailures(file, [&] { return readHeader(file); });
    LabelScheme names;
    if (header.fields.contains(namesField))
        names = namesInField(header.fields.at(namesField), file);
    else
        for (const std::string& extension : header.extensions)
            if (names.empty()) names = namesInExtension(extension, file);
    std::erase_if(names, [](const Label& label) { return label.value == 0 || label.name.empty(); });
    checkLabelCount(file, names.size());
    for (const Label& label : names)
        if (const Label* first = findLabel(names, label.value); first->name != label.name)
            throw Error(file, std::format(R"(its header gives the value {} to "{}" and to "{}".)", label.value,
                                          first->name, label.name));
    return names;
}

void writeLabelMap(const fs::path& file, const LabelMap& mask, const LabelScheme& names, const Image& like,
                   std::string_view description, HeaderFields more) {
    Json listed = Json::array();
    for (const Label& label : names)
        if (!isUnnamed(label))
            listed.push_back(
                Json::array({label.value, packText(label.name), label.colour, packText(label.terminology)}));
    if (!listed.empty()) more.insert({{namesField, listed.dump()}, {countsField, voxelCountsOf(mask)}});
    writeLabels(file, mask, like, more, description);
}

HeaderOrigin originOfHeader(const fs::path& file, const LabelMap& mask) {
    const HeaderFields fields = headerFieldsOf(file);
    if (!fields.contains(countsField)) return HeaderOrigin::OtherProgram;
    return fields.at(countsField) == voxelCountsOf(mask) ? HeaderOrigin::Limn : HeaderOrigin::LimnForOtherVoxels;
}

std::map<LabelValue, std::size_t> voxelsByValue(const LabelMap& mask) {
    std::vector<std::size_t> all(UINT16_MAX + 1);  // Not a map: an image has a run for nearly every voxel.
    for (int row = 0; row < mask.grid.size[1] * mask.grid.size[2]; ++row)
        forEachValue(mask, {row, 0, mask.grid.size[0]},
                     [&](Span part, LabelValue value) { all[value] += part.length(); });
    std::map<LabelValue, std::size_t> counts;
    for (int value = 1; value <= UINT16_MAX; ++value)
        if (all[value] > 0) counts[static_cast<LabelValue>(value)] = all[value];
    return counts;
}

std::vector<LabelValue> valuesIn(const LabelMap& mask) {
    const std::map<LabelValue, std::size_t> counts = voxelsByValue(mask);
    return {std::views::keys(counts).begin(), std::views::keys(counts).end()};
}

}  // namespace limn::io
