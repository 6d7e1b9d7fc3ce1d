#include "tests/gpu/anatomies/AnatomyFile.h"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "engine/core/Error.h"
#include "engine/core/json/Json.h"
#include "engine/core/platform/AtomicFile.h"

// The file is CBOR. Voxels are runs of 16-bit levels, whose lengths lie apart from them so that both compress well.
namespace limn {
namespace {

using Levels = std::vector<std::uint16_t>;

Json packRuns(const Levels& voxels) {
    std::vector<std::uint8_t> levels, lengths;
    for (std::size_t at = 0; at < voxels.size(); at += lengths.back()) {
        const int most = static_cast<int>(std::min<std::size_t>(UINT8_MAX, voxels.size() - at));
        lengths.push_back(endOfRun(&voxels[at], 0, most));
        levels.push_back(voxels[at] >> 8);
        levels.push_back(voxels[at] & 0xFF);
    }
    return {{"levels", Json::binary(std::move(levels))}, {"lengths", Json::binary(std::move(lengths))}};
}

Levels unpackRuns(const Json& runs, const Grid& grid) {
    const auto &levels = runs.at("levels").get_binary(), &lengths = runs.at("lengths").get_binary();
    Levels voxels;
    voxels.reserve(grid.voxelCount());
    for (std::size_t run = 0; run < lengths.size(); ++run)
        voxels.insert(voxels.end(), lengths[run], levels.at(2 * run) << 8 | levels.at(2 * run + 1));
    if (voxels.size() != grid.voxelCount()) throw Error("Its voxels do not fill their grid.");
    return voxels;
}

Json packScan(const Image& scan) {
    const double span = static_cast<double>(scan.max) - scan.min;
    const bool whole = std::ranges::all_of(scan.voxels, [](float value) { return value == std::round(value); });
    const double step = span == 0 || (whole && span <= UINT16_MAX) ? 1 : span / UINT16_MAX;
    Levels levels(scan.voxels.size());
    std::ranges::transform(scan.voxels, levels.begin(),
                           [&](double value) { return std::lround((value - scan.min) / step); });
    Json unmeasured = Json::array();
    for (const Span gap : scan.unmeasured) unmeasured.push_back({gap.row, gap.begin, gap.end});
    return {{"voxels", packRuns(levels)},
            {"min", scan.min},
            {"max", scan.max},
            {"step", step},
            {"modality", scan.modality},
            {"channel_names", scan.channelNames},
            {"unmeasured", std::move(unmeasured)},
            {"has_spacing", scan.hasSpacing},
            {"has_orientation", scan.hasOrientation}};
}

Image unpackScan(const Json& packed, const Grid& grid) {
    Image scan{.grid = grid,
               .min = packed.at("min"),
               .max = packed.at("max"),
               .modality = packed.at("modality"),
               .channelNames = packed.at("channel_names"),
               .hasSpacing = packed.at("has_spacing"),
               .hasOrientation = packed.at("has_orientation")};
    const double step = packed.at("step");
    scan.voxels.resize(grid.voxelCount());
    std::ranges::transform(unpackRuns(packed.at("voxels"), grid), scan.voxels.begin(),
                           [&](std::uint16_t level) { return scan.min + step * level; });
    for (const Json& gap : packed.at("unmeasured")) scan.unmeasured.push_back({gap.at(0), gap.at(1), gap.at(2)});
    return scan;
}

Json packAnatomy(const Anatomy& anatomy) {
    const Grid& grid = anatomy.labels.grid;
    Json names = Json::array();
    for (const Label& label : anatomy.names) names.push_back({label.name, label.value});
    return {{"collection", anatomy.collection},
            {"name", anatomy.name},
            {"size", grid.size},
            {"spacing", grid.spacingMm},
            {"origin", {grid.origin.x, grid.origin.y, grid.origin.z}},
            {"direction", grid.direction},
            {"names", std::move(names)},
            {"labels", packRuns(anatomy.labels.voxels)},
            {"scan", anatomy.scan ? packScan(*anatomy.scan) : Json()}};
}

Anatomy unpackAnatomy(const Json& packed) {
    const Json& origin = packed.at("origin");
    const Grid grid{.size = packed.at("size"),
                    .spacingMm = packed.at("spacing"),
                    .origin = {origin.at(0), origin.at(1), origin.at(2)},
                    .direction = packed.at("direction")};
    Anatomy anatomy{packed.at("collection"), packed.at("name"), {}};
    anatomy.labels.grid = grid;
    anatomy.labels.voxels = unpackRuns(packed.at("labels"), grid);
    for (const Json& label : packed.at("names")) anatomy.names.push_back({label.at(0), label.at(1)});
    if (!packed.at("scan").is_null()) anatomy.scan = unpackScan(packed["scan"], grid);
    return anatomy;
}

}  // namespace

void writeAnatomies(const std::filesystem::path& file, const std::vector<Anatomy>& anatomies) {
    Json all = Json::array();
    for (const Anatomy& anatomy : anatomies) all.push_back(packAnatomy(anatomy));
    std::string bytes;
    Json::to_cbor(all, bytes);
    writeAtomically(file, bytes);
}

std::vector<Anatomy> readAnatomies(const std::filesystem::path& file) try {
    const Json all = Json::from_cbor(std::ifstream(file, std::ios::binary));
    std::vector<Anatomy> anatomies(all.size());
    std::ranges::transform(all, anatomies.begin(), unpackAnatomy);
    return anatomies;
} catch (const std::exception& failure) {
    throw Error(file, std::string("holds no anatomies as tests/gpu/pack writes them. ") + failure.what());
}

}  // namespace limn
