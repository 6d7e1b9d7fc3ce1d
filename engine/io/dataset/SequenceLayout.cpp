#include <algorithm>
#include <utility>

#include "engine/core/Text.h"
#include "engine/core/volume/ChannelNames.h"
#include "engine/io/dataset/Brats.h"
#include "engine/io/dataset/Layouts.h"
#include "engine/io/file/Folders.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

std::string lastWordOf(const std::filesystem::path& file) {
    const std::string id = lowerCase(caseIdOf(file));
    return id.substr(id.find_last_of("_-. ") + 1);
}

}  // namespace

std::optional<DatasetCase> caseOfSequencesIn(const std::filesystem::path& folder, std::vector<Error>& faults) {
    constexpr std::array labelWords{"seg", "segmentation", "label", "labels", "gt", "truth"};
    std::vector<std::filesystem::path> channels(bratsChannels.size()), labels;
    const std::vector<std::filesystem::path> files = volumesIn(folder);
    if (files.empty()) return std::nullopt;
    const std::string name = std::filesystem::weakly_canonical(folder).filename(), own = lowerCase(name);
    for (const std::filesystem::path& file : files) {
        const std::string word = lastWordOf(file);
        const auto* named = std::ranges::find(bratsChannels, canonicalChannelName(word), canonicalChannelName);
        if (named != bratsChannels.end() && !std::exchange(channels[named - bratsChannels.begin()], file).empty())
            return std::nullopt;  // Several cases.
        // A file such as brain_mask is no outline of the case's.
        const std::string id = lowerCase(caseIdOf(file));
        const bool isOwnMask = word == "mask" && (id == word || id.substr(0, id.size() - word.size() - 1) == own);
        if (std::ranges::count(labelWords, word) > 0 || isOwnMask) labels.push_back(file);
    }
    if (std::ranges::any_of(channels, &std::filesystem::path::empty)) return std::nullopt;
    if (labels.size() > 1) faults.emplace_back(folder, "has several label files, so none of them is used.");
    return DatasetCase{.id = name,
                       .image = channels.front(),
                       .label = labels.size() == 1 ? labels.front() : "",
                       .moreChannels = {channels.begin() + 1, channels.end()}};
}

bool listSequenceFolders(Dataset& dataset, const DatasetSource& source) {
    std::vector<DatasetCase> cases;
    std::vector<Error> faults;
    for (const std::filesystem::path& folder :
         source.volumes.empty() ? foldersIn(source.folder) : std::vector{source.folder})
        if (std::optional<DatasetCase> item = caseOfSequencesIn(folder, faults))
            cases.push_back(std::move(*item));
        else if (!volumesIn(folder).empty())
            faults.emplace_back(folder, "does not have one file each for t1, t1c, t2 and flair, and is left out.");
    if (cases.empty() || cases.size() < faults.size()) return false;

    dataset.layout = "a folder of MR sequences for each case";
    dataset.channelNames.assign(bratsChannels.begin(), bratsChannels.end());
    dataset.cases = std::move(cases);
    std::ranges::copy(faults, std::back_inserter(dataset.faults));
    return true;
}

}  // namespace limn::io
