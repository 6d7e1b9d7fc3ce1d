#include <algorithm>
#include <cstdlib>
#include <format>
#include <map>
#include <set>

#include "engine/core/Error.h"
#include "engine/io/dataset/Layouts.h"
#include "engine/io/file/Folders.h"
#include "engine/io/segmentation/OwnNames.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t numberLength = 5;  // "_0000"

bool isNumbered(const std::string& id) {
    return id.size() > numberLength && id.find_last_not_of("0123456789") == id.size() - numberLength &&
           id[id.size() - numberLength] == '_';
}

// Without nnU-Net's own keys, case_0000 and case_0001 may just as well be two cases. Their labels' names tell.
bool hasFileForEachChannel(const Json& description, const std::vector<fs::path>& images,
                           const std::vector<fs::path>& labels) {
    std::set<std::string> ids;
    for (const fs::path& image : images) ids.insert(caseIdOf(image));
    if (std::ranges::none_of(ids, [](const std::string& id) { return id.ends_with("_0000"); })) return false;
    if (labels.empty()) return !member(description, "channel_names").is_null();
    return std::ranges::any_of(labels, [&](const fs::path& label) { return ids.contains(caseIdOf(label) + "_0000"); });
}

fs::path splitsOf(const fs::path& folder) {
    const char* named = std::getenv("nnUNet_preprocessed");
    for (const fs::path& place :
         {folder, folder.parent_path().parent_path() / "nnUNet_preprocessed" / folder.filename(),
          named == nullptr ? folder : named / folder.filename()})
        if (std::error_code absent; fs::is_regular_file(place / "splits_final.json", absent))
            return place / "splits_final.json";
    return {};
}

void placeAsInFirstFold(Dataset& dataset, const fs::path& file) {
    const Json folds = readJsonFile(textOfDataset(dataset.folder, file, &dataset.faults));
    if (!folds.is_array() || folds.empty() || !member(folds[0], "val").is_array())
        throw Error(file, R"(is not a list of folds, each with "train" and "val".)");
    std::map<std::string, DatasetCase*> byId;
    for (DatasetCase& item : dataset.cases) byId[item.id] = &item;
    for (const bool validation : {true, false})  // A case that is in both has been trained on.
        for (const Json& id : member(folds[0], validation ? "val" : "train")) {
            if (const auto found = byId.find(textOf(id)); found != byId.end())
                found->second->validation = validation;
            else
                dataset.faults.emplace_back(file, std::format(R"(there is no case "{}".)", textOf(id)));
        }
}

}  // namespace

std::vector<DatasetCase> casesOfNumberedFiles(const std::vector<fs::path>& files, std::size_t channels,
                                              std::vector<Error>& faults) {
    std::map<std::string, std::map<std::size_t, fs::path>> byId;
    for (const fs::path& file : files) {
        const std::string id = caseIdOf(file);
        if (!isNumbered(id)) {
            faults.emplace_back(file, "does not end in a channel's number, such as _0000, and is left out.");
            continue;
        }
        const std::size_t split = id.size() - numberLength;
        if (const auto [first, isNew] = byId[id.substr(0, split)].emplace(std::stoul(id.substr(split + 1)), file);
            !isNew)
            faults.emplace_back(
                file, std::format("is the same channel as {}, which Limn uses.", first->second.filename().string()));
    }
    std::map<std::size_t, int> casesByCount;
    for (const auto& [id, numbered] : byId) ++casesByCount[numbered.size()];
    if (channels == 0 && !byId.empty())
        channels = std::ranges::max_element(casesByCount, {}, [](const auto& entry) {
                       return std::pair(entry.second, entry.first);
                   })->first;

    std::vector<DatasetCase> cases;
    for (const auto& [id, numbered] : byId) {
        std::vector<fs::path> ordered;
        while (numbered.contains(ordered.size())) ordered.push_back(numbered.at(ordered.size()));
        const std::string name = numbered.begin()->second.parent_path() / id;
        if (ordered.size() < channels)
            faults.emplace_back(name, std::format("lacks the channel _{:04}, and is left out.", ordered.size()));
        else if (numbered.size() > channels)
            faults.emplace_back(
                name, std::format("has {} channels in place of {}, and is left out.", numbered.size(), channels));
        else
            cases.push_back({.id = id, .image = ordered[0], .moreChannels = {ordered.begin() + 1, ordered.end()}});
    }
    return cases;
}

bool listNnUnet(Dataset& dataset, const DatasetSource& source) {
    const auto volumes = [&](const char* name) { return volumesIn(entryNamed(source.folder, name)); };
    const std::vector<fs::path> images = volumes("imagesTr"), labels = volumes("labelsTr");
    if (!hasFileForEachChannel(source.description, images, labels)) return false;

    dataset.layout = "nnU-Net";
    addWithLabels(dataset, casesOfNumberedFiles(images, dataset.channelNames.size(), dataset.faults),
                  entryNamed(source.folder, "labelsTr"));
    for (const DatasetCase& item : dataset.cases)
        if (item.label.empty()) dataset.faults.emplace_back(item.image, "has no label in labelsTr.");
    try {
        dataset.splits = splitsOf(source.folder);
        if (!dataset.splits.empty()) placeAsInFirstFold(dataset, dataset.splits);
    } catch (const Error& failure) {
        dataset.faults.push_back(failure);
    }
    const std::size_t channels = dataset.cases.empty() ? 0 : dataset.cases.front().moreChannels.size() + 1;
    addWithLabels(dataset, casesOfNumberedFiles(volumes("imagesTs"), channels, dataset.faults), {});
    return true;
}

}  // namespace limn::io
