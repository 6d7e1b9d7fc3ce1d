#include <fstream>

#include "engine/core/Error.h"
#include "tests/gpu/stages/Stages.h"

namespace limn::learn {
namespace {

template <class Value>
void readValues(const std::filesystem::path& file, std::vector<Value>& values) {
    if (!std::ifstream(file, std::ios::binary)
             .read(reinterpret_cast<char*>(values.data()), std::ssize(values) * sizeof(Value)))
        throw Error(file, "is missing or too short.");
}

}  // namespace

RawCases::RawCases(std::filesystem::path folder)
    : folder_(std::move(folder)), index_(Json::parse(std::ifstream(folder_ / "cases.json"))) {
    for (const auto& label : index_.at("labels").items()) labels_.push_back({label.key(), label.value()});
    for (const auto& item : index_.at("cases").items())
        cases_.push_back({item.key(), {}, {}, item.value().at("held_out")});
}

LabelledImage RawCases::read(const std::string& id) const {
    const Json& about = index_.at("cases").at(id);
    const Grid grid{.size = about.at("size"), .spacingMm = about.at("spacing")};
    LabelledImage read{{.grid = grid, .voxels = std::vector<float>(grid.voxelCount())}, LabelMap(grid)};
    readValues(folder_ / (id + ".image"), read.image.voxels);
    readValues(folder_ / (id + ".label"), read.truth.voxels);
    const auto [least, most] = std::ranges::minmax(read.image.voxels);
    read.image.min = least;
    read.image.max = most;
    read.image.modality = index_.at("modality");
    return read;
}

}  // namespace limn::learn
