#include "engine/io/volume/Units.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/io/file/JsonFile.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {

std::optional<double> millimetresIn(const std::string& unit) {
    static const std::map<std::string, double> units{
        {"m", 1e3},         {"meter", 1e3},      {"cm", 10},        {"centimeter", 10}, {"mm", 1},
        {"millimeter", 1},  {"um", 1e-3},        {"µm", 1e-3},      {"μm", 1e-3},       {"\xb5m", 1e-3},
        {"\\u00b5m", 1e-3}, {"&#181;m", 1e-3},   {"&#xb5;m", 1e-3}, {"micron", 1e-3},   {"micrometer", 1e-3},
        {"nm", 1e-6},       {"nanometer", 1e-6}, {"Å", 1e-7},       {"angstrom", 1e-7}, {"in", 25.4},
        {"inch", 25.4}};
    std::string name = lowerCase(trimmed(unit));
    if (name.size() > 4 && name.ends_with('s')) name.pop_back();
    if (name.ends_with("metre")) name.replace(name.size() - 2, 2, "er");
    const auto found = units.find(name);
    return found == units.end() ? std::nullopt : std::optional(found->second);
}

void convertToMillimetres(StoredVolume& volume, const std::array<std::string, 3>& units) {
    std::array<double, 3> scale{};
    std::ranges::transform(units, scale.begin(),
                           [](const std::string& unit) { return millimetresIn(unit).value_or(0); });
    if (std::ranges::min(scale) == 0) volume.hasSpacing = false;
    if (!volume.hasSpacing || scale == std::array{1.0, 1.0, 1.0}) return;

    Grid& grid = volume.grid;
    volume.formerGrid = grid;
    auto& d = grid.direction;
    for (int axis = 0; axis < 3; ++axis) {
        const double length = std::hypot(d[axis] * scale[0], d[3 + axis] * scale[1], d[6 + axis] * scale[2]);
        for (int row = 0; row < 3; ++row) d[row * 3 + axis] *= scale[row] / length;
        grid.spacingMm[axis] *= length;
    }
    grid.origin = {grid.origin.x * scale[0], grid.origin.y * scale[1], grid.origin.z * scale[2]};
}

void setSpacing(StoredVolume& volume, const std::array<double, 3>& millimetres) {
    if (!volume.formerGrid) volume.formerGrid = volume.grid;
    volume.grid.spacingMm = millimetres;
    volume.hasSpacing = true;
    volume.fields.erase("spacing");
}

std::vector<std::filesystem::path> spacingFilesOf(const std::filesystem::path& volume) {
    static const std::regex channelNumber(R"(_\d{4}$)");
    const std::string id = caseIdOf(volume);
    return {volume.parent_path() / (id + ".json"),
            volume.parent_path() / (std::regex_replace(id, channelNumber, "") + ".json")};
}

bool applySpacingFile(StoredVolume& volume) {
    for (const std::filesystem::path& file : spacingFilesOf(volume.file)) {
        if (!std::filesystem::is_regular_file(file)) continue;
        const Json content = readJsonFile({file, true});  // Only numbers are taken, so any code page will do.
        const Json& spacing = member(content, "spacing");
        if (spacing.is_null()) continue;
        std::array<double, 3> millimetres{};
        for (std::size_t axis = 0; axis < 3 && spacing.is_array() && spacing.size() == 3; ++axis)
            millimetres[2 - axis] = numberIn(textOf(spacing[axis])).value_or(0);
        if (!std::ranges::all_of(millimetres, [](double mm) { return mm > 0 && std::isfinite(mm); }))
            throw Error(file,
                        R"(needs three sizes in millimetres, the slices' first, as in {"spacing": [2, 0.5, 0.5]}.)");
        setSpacing(volume, millimetres);
        return true;
    }
    return false;
}

}  // namespace limn::io
