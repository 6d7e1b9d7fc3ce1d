#include "engine/io/segmentation/LabelTable.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <iterator>
#include <span>
#include <sstream>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/file/JsonFile.h"
#include "engine/io/file/Limits.h"
#include "engine/io/segmentation/SegmentFormat.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

std::optional<LabelValue> labelValueOf(const std::string& text) {
    const std::optional<double> value = numberIn(text);
    if (!value || !(*value >= 0 && *value <= UINT16_MAX) || *value != std::floor(*value)) return std::nullopt;
    return static_cast<LabelValue>(*value);
}

bool isNumber(std::string word) {
    std::ranges::replace(word, ',', '.');  // ITK-SNAP writes the opacity in the user's locale.
    return numberIn(word).has_value();
}

std::string unquoted(const std::string& name) {
    for (const auto& [open, close] :
         {std::pair<std::string_view, std::string_view>{"\"", "\""}, {"'", "'"}, {"“", "”"}})
        if (name.size() >= open.size() + close.size() && name.starts_with(open) && name.ends_with(close))
            return trimmed(name.substr(open.size(), name.size() - open.size() - close.size()));
    return name;
}

/// Nothing unless there is a value, a name, and three parts of a colour or none.
std::optional<Label> labelOf(const std::string& value, const std::string& name, std::span<const std::string> colour) {
    if (!labelValueOf(value) || name.empty()) return std::nullopt;
    Label label{.name = name, .value = *labelValueOf(value)};
    for (std::size_t part = 0; part < colour.size(); ++part) {
        const auto level = labelValueOf(colour[part]);
        if (!level || *level > UINT8_MAX) return std::nullopt;
        label.colour[part] = static_cast<std::uint8_t>(*level);
    }
    return label;
}

/// ITK-SNAP's `7 200 100 50 1 1 1 "Left kidney"`, Slicer's `7 Left_kidney 200 100 50 255`, or `7 Left kidney`.
std::optional<Label> labelInLine(const std::string& line) {
    std::istringstream stream(line);
    const Words words{std::istream_iterator<std::string>(stream), {}};
    constexpr int snapNumbers = 7;
    const auto leading = std::ranges::find_if_not(words, isNumber) - words.begin();
    if (leading >= snapNumbers) {
        std::size_t end = 0;
        for (const std::string& word : std::span(words).first(snapNumbers)) end = line.find(word, end) + word.size();
        const std::string name = unquoted(trimmed(line.substr(end)));
        return labelOf(words[0], name.empty() ? "label " + words[0] : name, std::span(words).subspan(1, 3));
    }
    const auto trailing = std::ranges::find_if_not(words.rbegin(), words.rend(), isNumber) - words.rbegin();
    const bool namedByNumber = leading == 6 && words.size() == 6;
    if ((leading > 2 && !namedByNumber) || words.size() < 2) return std::nullopt;
    const std::size_t colourWords = trailing >= 3 ? std::min<std::size_t>(trailing, 4) : 0;
    std::string name;
    for (std::size_t n = 1; n + colourWords < words.size(); ++n) name += (n > 1 ? " " : "") + words[n];
    if (colourWords > 0) std::ranges::replace(name, '_', ' ');
    return labelOf(words[0], unquoted(name), std::span(words).last(colourWords).first(colourWords > 0 ? 3 : 0));
}

void add(LabelScheme& table, const std::optional<Label>& label, const fs::path& file, const std::string& where) {
    if (!label)
        throw Error(file,
                    where + " is not a label: a value from 0 to 65535, a name, and perhaps a colour from 0 to 255.");
    if (label->value == 0 || label->name == "(none)") return;
    if (const Label* earlier = findLabel(table, label->value); earlier == nullptr)
        table.push_back(*label);
    else if (!sameName(earlier->name, label->name))
        throw Error(file, std::format(R"({} gives the value {} to "{}", but "{}" has it.)", where, label->value,
                                      label->name, earlier->name));
    checkLabelCount(file, table.size());
}

LabelScheme readLines(const TextFile& file) {
    std::string text = readTextFile(file);
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    std::istringstream lines(text);
    LabelScheme table;
    std::string line;
    for (int number = 1; std::getline(lines, line); ++number)
        if (line = trimmed(line); !line.empty() && !line.starts_with('#'))
            add(table, labelInLine(line), file.path, std::format("line {}", number));
    return table;
}

std::size_t columnOf(const Words& heading, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names)
        for (std::size_t column = 0; column < heading.size(); ++column) {
            std::string word = lowerCase(heading[column]);
            std::erase_if(word, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
            if (word == name) return column;
        }
    return std::string::npos;
}

LabelScheme readCells(const TextFile& file) {
    const std::vector<Words> rows = readCsvFile(file);
    const auto nameColumn = [](const Words& row) { return columnOf(row, {"name", "labelname", "structure", "label"}); };
    const auto valueColumn = [](const Words& row) {
        return columnOf(row, {"labelvalue", "value", "index", "id", "label"});
    };
    const auto found = std::ranges::find_if(rows, [&](const Words& row) {
        return std::max(nameColumn(row), valueColumn(row)) < row.size() && nameColumn(row) != valueColumn(row);
    });
    const Words heading = found == rows.end() ? Words{"value", "name"} : *found;
    const std::array colourColumns{columnOf(heading, {"colorr", "red", "r"}),
                                   columnOf(heading, {"colorg", "green", "g"}),
                                   columnOf(heading, {"colorb", "blue", "b"})};
    LabelScheme table;
    for (const Words& row : std::ranges::subrange(found == rows.end() ? rows.begin() : found + 1, rows.end())) {
        if (row.front().starts_with("# ") || row == heading) continue;  // "#N/A" is no comment.
        const auto cell = [&](std::size_t column) { return column < row.size() ? row[column] : ""; };
        Words colour{cell(colourColumns[0]), cell(colourColumns[1]), cell(colourColumns[2])};
        if (std::ranges::any_of(colour, &std::string::empty)) colour.clear();
        const std::string value = cell(valueColumn(heading)), name = cell(nameColumn(heading));
        add(table, labelOf(value, name, colour), file.path, std::format(R"(the row "{}", "{}")", value, name));
    }
    return table;
}

LabelRegion regionOf(const std::string& key, const Json& entry, const fs::path& file) {
    const bool byValue = labelValueOf(key) && !entry.is_array() && !entry.is_number();
    LabelRegion region{byValue ? textOf(entry) : key, {}};
    for (const Json& number : byValue ? Json(key) : (entry.empty() ? Json("") : entry)) {
        const auto value = labelValueOf(textOf(number));
        if (!value || region.name.empty())
            throw Error(
                file,
                std::format(R"(its label "{}": {} is not a value from 0 to 65535 with a name, such as "1": "liver".)",
                            key, dumpJson(entry).substr(0, 80)));
        if (*value != 0 && std::ranges::count(region.values, *value) == 0) region.values.push_back(*value);
        checkLabelCount(file, region.values.size());
    }
    return region;
}

}  // namespace

bool isLabelTable(const fs::path& file) {
    return std::ranges::count(std::array{".txt", ".label", ".ctbl", ".csv", ".tsv", ".json"},
                              lowerCase(file.extension())) > 0;
}

LabelScheme readLabelTable(const TextFile& file) {
    const std::string ending = lowerCase(file.path.extension());
    LabelScheme table;
    if (ending == ".json") {
        const Json root = readJsonFile(file);
        table = labelsInJson(member(root, "labels").is_null() ? root : member(root, "labels"), file.path).labels;
    } else {
        table = ending == ".csv" || ending == ".tsv" ? readCells(file) : readLines(file);
    }
    if (table.empty()) throw Error(file.path, "names no label.");
    return table;
}

void writeLabelTable(const fs::path& file, const LabelScheme& labels) {
    const std::string ending = lowerCase(file.extension());
    const bool forSlicer = ending == ".ctbl";
    if (!forSlicer && ending != ".txt" && ending != ".label")
        throw Error(file, "is no table that Limn writes. Use .txt or .label for ITK-SNAP, or .ctbl for Slicer.");
    std::string text = forSlicer ? "# Color table file\n0 Background 0 0 0 0\n"
                                 : "####\n# ITK-SnAP Label Description File\n0 0 0 0 0 0 0 \"Clear Label\"\n";
    for (const Label& label : withLabels(labels, {})) {
        std::string name = label.name;
        const LabelValue value = label.value;
        const auto& colour = label.colour;
        // Neither format can escape a character.
        std::ranges::replace_if(name, [](unsigned char letter) { return letter <= ' '; }, forSlicer ? '_' : ' ');
        std::ranges::replace(name, '"', '\'');
        const std::string rgb = std::format("{} {} {}", colour[0], colour[1], colour[2]);
        text += forSlicer ? std::format("{} {} {} 255\n", value, name, rgb)
                          : std::format("{} {} 1 1 1 \"{}\"\n", value, rgb, name);
    }
    writeAtomically(file, text);
}

std::optional<fs::path> labelTableIn(const fs::path& folder, const std::string& name) {
    for (const char* ending : {".ctbl", ".label", ".txt", ".CTBL", ".LABEL", ".TXT"}) {
        fs::path file = folder / (name + ending);
        std::error_code absent;
        if (!fs::is_regular_file(file, absent)) continue;
        if (lowerCase(ending) != ".txt") return file;
        const std::string text = lowerCase(readTextFile({file, true}));  // Any note can be read as Latin-1.
        if (text.find("itk-snap label") != std::string::npos || text.find("color table") != std::string::npos)
            return file;
    }
    return std::nullopt;
}

LabelScheme DescribedLabels::withIgnored() const {
    LabelScheme all = labels;
    if (ignored) all.push_back({ignoreName, *ignored});
    return all;
}

DescribedLabels labelsInJson(const Json& labels, const fs::path& file) {
    DescribedLabels described;
    for (const auto& item : labels.items()) {
        LabelRegion region = regionOf(trimmed(item.key()), item.value(), file);
        if (sameName(region.name, ignoreName) && region.values.size() == 1)
            described.ignored = region.values.front();
        else if (!region.values.empty())
            described.regions.push_back(std::move(region));
        checkLabelCount(file, described.regions.size());
    }
    described.labels = labelsOfRegions(described.regions, file);
    checkLabelCount(file, described.labels.size());
    if (described.ignored && findLabel(described.labels, *described.ignored) != nullptr)
        throw Error(file, std::format(R"(its label {} ("ignore") shares its value with another.)", *described.ignored));
    if (std::ranges::all_of(described.regions, [](const LabelRegion& region) { return region.values.size() == 1; }))
        described.regions.clear();
    return described;
}

SegmentFormat labelTableFormat() {
    return {.endings = {".txt", ".label", ".ctbl"},
            .write = [](const fs::path& file, const OutgoingSegments& out) { writeLabelTable(file, out.labels); }};
}

}  // namespace limn::io
