#include <algorithm>
#include <format>
#include <map>

#include "engine/core/Text.h"
#include "engine/io/dataset/Brats.h"
#include "engine/io/dataset/Layouts.h"
#include "engine/io/file/Folders.h"
#include "engine/io/file/Limits.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

struct Files {
    std::array<fs::path, 4> channels;
    fs::path label;

    [[nodiscard]] bool whole() const { return std::ranges::none_of(channels, &fs::path::empty); }
};
/// By the folder and the id.
using Cases = std::map<fs::path, Files>;

Cases casesNamed(const BratsNaming& naming, const std::vector<fs::path>& volumes) {
    Cases cases;
    for (const fs::path& file : volumes) {
        const std::string id = caseIdOf(file), lower = lowerCase(id);
        const auto filesFor = [&](std::string_view end) -> Files& {
            return cases[file.parent_path() / id.substr(0, id.size() - end.size())];
        };
        const auto endsWith = [&](std::string_view end) { return lower.size() > end.size() && lower.ends_with(end); };
        if (endsWith(naming.label)) filesFor(naming.label).label = file;
        for (std::size_t n = 0; n < naming.channels.size(); ++n)
            if (endsWith(naming.channels[n])) filesFor(naming.channels[n]).channels[n] = file;
    }
    return cases;
}

// The years to 2019 put their cases in the folders HGG and LGG.
std::vector<fs::path> volumesBelow(const DatasetSource& source) {
    std::vector<fs::path> volumes = source.volumes;
    const auto add = [&](const fs::path& folder) {
        std::ranges::copy(volumesIn(folder), std::back_inserter(volumes));
        checkFileCount(source.folder, volumes.size());
    };
    if (!volumes.empty()) return volumes;
    for (const fs::path& outer : foldersIn(source.folder)) {
        add(outer);
        std::ranges::for_each(foldersIn(outer), add);
    }
    return volumes;
}

// Since 2023, challenges with other labels name their files alike. Only the cases' ids tell them apart.
void nameLabels(Dataset& dataset, const BratsNaming& naming, const Cases& cases) {
    const auto anyId = [&](const auto& fits) {
        return std::ranges::any_of(cases, [&](const auto& entry) { return fits(lowerCase(entry.first.filename())); });
    };
    if (anyId([](const std::string& id) { return id.starts_with("brats-ped"); })) {
        dataset.faults.emplace_back(
            dataset.folder,
            "holds paediatric BraTS cases, whose labels are not known here. Name them in a dataset.json.");
        return;
    }
    dataset.labels = naming.labels();
    const auto isAfterTreatment = [](const std::string& id) {
        return id.starts_with("brats-gli-") && id[id.size() - 3] == '1';
    };
    if (findLabel(dataset.labels, 4) == nullptr && anyId(isAfterTreatment))
        dataset.labels.push_back({"resection cavity", 4});
}

std::ptrdiff_t wholeAmong(const Cases& cases) {
    return std::ranges::count_if(cases, [](const auto& entry) { return entry.second.whole(); });
}

}  // namespace

bool listBrats(Dataset& dataset, const DatasetSource& source) {
    const std::vector<fs::path> volumes = volumesBelow(source);
    const Cases older = casesNamed(brats2018, volumes), newer = casesNamed(brats2023, volumes);
    const bool isNewer = wholeAmong(newer) > wholeAmong(older);
    const BratsNaming& naming = isNewer ? brats2023 : brats2018;
    const Cases& cases = isNewer ? newer : older;
    if (wholeAmong(cases) == 0 || 10 * (older.size() + newer.size()) < volumes.size()) return false;

    dataset.layout = isNewer ? "BraTS 2023" : "BraTS 2018 to 2021";
    if (dataset.labels.empty()) nameLabels(dataset, naming, cases);
    dataset.channelNames.assign(bratsChannels.begin(), bratsChannels.end());
    for (const auto& [name, files] : cases) {
        const auto& channels = files.channels;
        if (files.whole() && files.label.empty() && name.parent_path().filename() == name.filename() &&
            volumesIn(name.parent_path()).size() > channels.size())
            dataset.faults.emplace_back(
                name,
                std::format("has no {} file, so it is unlabelled, but its folder has another volume.", naming.label));
        if (files.whole())
            dataset.cases.push_back({.id = name.filename(),
                                     .image = channels[0],
                                     .label = files.label,
                                     .moreChannels = {channels.begin() + 1, channels.end()}});
        else
            dataset.faults.emplace_back(
                name,
                std::format("has no {} file, and is left out.",
                            naming.channels[std::ranges::find_if(channels, &fs::path::empty) - channels.begin()]));
    }
    for (const auto& [name, files] : isNewer ? older : newer)
        dataset.faults.emplace_back(
            name, "is named as in another year of BraTS, whose label values differ, and is left out.");
    return true;
}

}  // namespace limn::io
