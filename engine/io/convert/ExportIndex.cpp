#include "engine/io/convert/ExportIndex.h"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "engine/core/platform/AtomicFile.h"
#include "engine/io/file/JsonFile.h"
#include "engine/io/segmentation/OwnNames.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

void writeJson(const fs::path& file, const Json& json) { writeAtomically(file, dumpJson(json, 2) + '\n'); }

Json namesOfChannels(const ExportIndex& index) {
    Json names = Json::object();
    for (const std::string& name : index.channels) names[std::to_string(names.size())] = name;
    return names;
}

Json describeNames(const ExportIndex& index, const Dataset& dataset) {
    Json names{{"0", "background"}};
    for (const Label& label : index.labelsWithIgnored()) names[std::to_string(label.value)] = label.name;
    return {
        {"name", dataset.name}, {"modality", namesOfChannels(index)}, {"labels", names}, {exportStampKey, index.stamp}};
}

Json describeDecathlon(const ExportIndex& index, const Dataset& dataset) {
    Json training = Json::array(), test = Json::array(), json = describeNames(index, dataset);
    for (const auto& [item, annotated] : index.cases) {
        const std::string file = item->id + ".nii.gz";
        if (item->label.empty())
            test.push_back("./imagesTs/" + file);
        else
            training.push_back({{"image", "./imagesTr/" + file}, {"label", "./labelsTr/" + file}});
    }
    json.update({{"description", ""},
                 {"reference", ""},
                 {"licence", ""},
                 {"tensorImageSize", index.channels.size() > 1 ? "4D" : "3D"},
                 {"numTraining", training.size()},
                 {"numTest", test.size()},
                 {"training", training},
                 {"test", test}});
    return json;
}

/// nnU-Net paints the regions in turn, so each needs a value that no later one holds. Nothing if there is none, or
/// if a label is in no region.
std::optional<Json> describeRegions(const ExportIndex& index, const Dataset& dataset) {
    Json names{{"background", 0}}, order = Json::array();
    std::vector<LabelValue> later;
    for (const LabelRegion& region : dataset.regions | std::views::reverse) {
        const auto own = std::ranges::find_if(region.values,
                                              [&](LabelValue value) { return std::ranges::count(later, value) == 0; });
        const auto isDropped = [&](LabelValue value) { return index.newValues[value] == 0; };
        if (own == region.values.end() || std::ranges::any_of(region.values, isDropped)) return std::nullopt;
        order.insert(order.begin(), index.newValues[*own]);
        later.insert(later.end(), region.values.begin(), region.values.end());
    }
    for (const Label& label : dataset.labels)
        if (index.newValues[label.value] != 0 && std::ranges::count(later, label.value) == 0) return std::nullopt;
    for (const LabelRegion& region : dataset.regions)
        for (const LabelValue value : region.values) names[region.name].push_back(index.newValues[value]);
    if (index.ignores) names[ignoreName] = index.ignoredAs;
    return Json{{"labels", names}, {"regions_class_order", order}};
}

void writeNnUnetIndex(const ExportIndex& index, const Dataset& dataset, const fs::path& folder) {
    Json names{{"background", 0}}, fold{{"train", Json::array()}, {"val", Json::array()}};
    for (const Label& label : index.labelsWithIgnored()) names[label.name] = label.value;
    for (const auto& [item, annotated] : index.cases)
        if (!item->label.empty()) fold[item->validation.value_or(false) ? "val" : "train"].push_back(item->id);
    Json json{{"name", dataset.name},     {"channel_names", namesOfChannels(index)},
              {"labels", names},          {"numTraining", fold["train"].size() + fold["val"].size()},
              {"file_ending", ".nii.gz"}, {exportStampKey, index.stamp}};
    if (const auto regions = describeRegions(index, dataset); regions && !dataset.regions.empty())
        json.update(*regions);
    writeJson(folder / "dataset.json", json);
    if (!fold["val"].empty()) writeJson(folder / "splits_final.json", Json::array({fold}));
}

Json labelInfoOf(const LabelScheme& labels) {
    Json names = Json::array();
    for (const Label& label : labels) names.push_back({{"name", label.name}, {"idx", label.value}});
    return names;
}

Json describeDatastore(const ExportIndex& index, const Dataset& dataset) {
    std::vector<std::pair<std::string, Json>> objects;
    for (const auto& [item, annotated] : index.cases) {
        const Json entry{{"ext", ".nii.gz"}, {"info", {{"name", item->id + ".nii.gz"}}}};
        Json labels = Json::object();
        if (!item->label.empty()) (labels["final"] = entry)["info"]["label_info"] = labelInfoOf(annotated);
        if (!item->startLabel.empty()) (labels["original"] = entry)["info"]["label_info"] = labelInfoOf(index.labels);
        objects.emplace_back(item->id, Json{{"image", entry}, {"labels", labels}});
    }
    return {{"name", dataset.name},
            {"description", ""},
            {"images_dir", "."},
            {"labels_dir", "labels"},
            {"objects", Json::object_t(objects.begin(), objects.end())}};
}

void writePatients(const ExportIndex& index, const fs::path& folder) {
    std::map<std::string, std::size_t> numbers;
    std::string text = "case,patient\n";
    for (const auto& [item, annotated] : index.cases) {
        text += '"';
        for (const char letter : item->id) text.append(letter == '"' ? 2 : 1, letter);
        text += std::format("\",p{}\n", numbers.emplace(item->patient, numbers.size() + 1).first->second);
    }
    if (numbers.size() < index.cases.size()) writeAtomically(folder / "patients.csv", text);
}

}  // namespace

void writeIndex(const ExportIndex& index, const Dataset& dataset, Layout layout, const fs::path& folder) {
    writePatients(index, folder);
    if (layout == Layout::Brats) return;
    if (layout == Layout::NnUnet) return writeNnUnetIndex(index, dataset, folder);
    writeJson(folder / "dataset.json",
              layout == Layout::Decathlon ? describeDecathlon(index, dataset) : describeNames(index, dataset));
    if (layout == Layout::MonaiLabel) writeJson(folder / "datastore_v2.json", describeDatastore(index, dataset));
}

}  // namespace limn::io
