#include "engine/io/dataset/Collections.h"

#include <algorithm>
#include <format>
#include <functional>
#include <optional>
#include <set>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/volume/Scheme.h"
#include "engine/core/volume/Segments.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/file/Failures.h"
#include "engine/io/file/Folders.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/OwnNames.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> sureVolumesIn(const fs::path& folder) {
    std::vector<fs::path> volumes = volumesIn(folder);
    std::erase_if(volumes, std::not_fn(isSurelyVolume));
    return volumes;
}

bool hasLabelledCase(const Dataset& dataset) {
    return std::ranges::any_of(dataset.cases, [](const DatasetCase& item) { return !item.label.empty(); });
}

// A scan of whole numbers reads as a label map, but its many values change from one voxel to the next.
bool looksLikeScan(const LabelMap& map, std::size_t valueCount) {
    constexpr std::size_t fewestGreyLevels = 32;
    if (valueCount < fewestGreyLevels) return false;
    std::size_t labelled = 0, runs = 0;
    LabelValue before = 0;
    for (const LabelValue value : map.voxels) {
        labelled += value != 0 ? 1 : 0;
        runs += value != 0 && value != before ? 1 : 0;
        before = value;
    }
    return 3 * runs > 2 * labelled;
}

/// A dataset lists a label map with no image as an unlabelled case.
bool hasScan(const DatasetCase& item) try {
    if (!item.label.empty()) return true;
    const LabelMap map = readLabelsAsStored(item.image);
    return looksLikeScan(map, valuesIn(map).size());
} catch (const Error&) {
    return true;
}

bool isOneCollection(const fs::path& folder) {
    if (!sureVolumesIn(folder).empty() || !entryNamed(folder, "dataset.json").empty()) return true;
    Dataset dataset;
    try {
        dataset = readDataset(folder);
    } catch (const Error& fault) {
        // A fault in a table of the folder's own is the whole's. After any other, its subfolders may be collections.
        if (fault.file().parent_path() == folder && fs::is_regular_file(fault.file())) throw;
        return false;
    }
    if (dataset.layout != plainStudyLayout) return hasScan(dataset.cases.front());
    if (!hasLabelledCase(dataset)) return false;
    // Collections pass for a folder for each case, unless each holds just one scan.
    return std::ranges::all_of(foldersIn(folder), [&](const fs::path& inner) {
        const auto item = std::ranges::find(dataset.cases, inner.filename().string(), &DatasetCase::id);
        return item != dataset.cases.end() && hasScan(*item);
    });
}

Image firstChannelOf(Image image) {
    if (image.channels == 1) return image;
    image.channels = 1;
    image.voxels.resize(image.grid.voxelCount());
    image.voxels.shrink_to_fit();
    if (!image.channelNames.empty()) image.channelNames.resize(1);
    const auto [lowest, highest] = std::ranges::minmax(image.voxels);
    image.min = lowest;
    image.max = highest;
    return image;
}

class CollectionReader {
public:
    CollectionReader(std::function<void(const std::string&)> warn, std::uint64_t mostBytes)
        : warn_(std::move(warn)), mostBytes_(mostBytes) {}

    void read(const fs::path& folder, std::string name) {
        collection_ = std::move(name);
        const std::vector<fs::path> volumes = sureVolumesIn(folder);
        Dataset dataset{.folder = folder};
        try {
            dataset = readDataset(folder);
        } catch (const Error&) {
            // Files that can only be segmentations make no dataset.
            if (volumes.empty() || !std::ranges::all_of(volumes, holdsSegments)) throw;
        }
        if (hasLabelledCase(dataset))
            addCases(dataset);
        else if (volumes.empty())
            throw Error(folder, "has no labelled case, and no label maps, to learn from.");
        else
            for (const fs::path& file : volumes) addLabelMap(file, dataset);
        noteUnreadFolders(dataset);
    }

    [[nodiscard]] std::vector<Anatomy> take() { return std::move(anatomies_); }

private:
    void addCases(const Dataset& dataset) {
        for (const Error& fault : dataset.faults) warn_(fault.what());
        std::size_t leftOut = 0;
        for (const DatasetCase& item : dataset.cases) {
            if (item.label.empty() || item.validation.value_or(false)) {
                ++leftOut;
                continue;
            }
            Image scan = firstChannelOf(readChannels(item.image, item.moreChannels, dataset.channelNames));
            for (const std::string& warning : scan.warnings) warn_(item.image.string() + ": " + warning);
            LabelMap truth = readTruth(item.forTraining(false), scan, dataset.labels).mask;
            add({collection_, item.id, std::move(truth), dataset.labels, std::move(scan)}, item.label, item.ignored);
        }
        if (leftOut == dataset.cases.size())
            throw Error(dataset.folder, "has no labelled case that is not held out for validation.");
        if (leftOut > 0)
            warn_(std::format("{}: {} of its {} cases are left out, as unlabelled or held out for validation.",
                              dataset.folder.string(), leftOut, dataset.cases.size()));
    }

    void addLabelMap(const fs::path& file, const Dataset& around) {
        if (holdsSegments(file)) {
            const Segmentation segments = readSegmentation(file, nullptr);
            Flattened flat = namingFile(file, [&] { return flatten(segments, {}); });
            return add({collection_, caseIdOf(file), std::move(flat.mask), std::move(flat.labels)}, file, {});
        }
        const LabelScheme own = ownNamesOf(file);
        add({collection_, caseIdOf(file), readLabelsAsStored(file), own.empty() ? around.labels : own}, file,
            around.ignored);
    }

    void add(Anatomy anatomy, const fs::path& file, std::optional<LabelValue> ignored) {
        const std::vector<LabelValue> values = valuesIn(anatomy.labels);
        if (values.empty()) throw Error(file, "holds no label, so there is nothing to learn from it.");
        if (values.size() > mostLabels || looksLikeScan(anatomy.labels, values.size()))
            throw Error(file, std::format("looks like a scan, and not like a label map: it has {} values. A scan needs "
                                          "its labels, in one of the layouts of a dataset.",
                                          values.size()));
        if (ignored && std::ranges::binary_search(values, *ignored))
            throw Error(file, std::format(R"(has voxels to "ignore" (the value {}). The starter model learns only )"
                                          "from structures that are outlined whole.",
                                          *ignored));
        bytes_ += anatomy.labels.voxels.size() * (sizeof(LabelValue) + (anatomy.scan ? sizeof(float) : 0));
        if (bytes_ > mostBytes_)
            throw Error(file, std::format("takes the collections past {:g} GB in memory, which is the limit. Crop the "
                                          "volumes, or leave some out.",
                                          static_cast<double>(mostBytes_) / 1e9));
        std::erase_if(anatomy.names, [&](const Label& label) {
            return isUnnamed(label) || !std::ranges::binary_search(values, label.value);
        });
        anatomies_.push_back(std::move(anatomy));
    }

    void noteUnreadFolders(const Dataset& dataset) const {
        std::set<fs::path> read;
        for (const DatasetCase& item : dataset.cases)
            for (const fs::path& file : item.filesAnd({})) read.insert(file.parent_path());
        for (const fs::path& inner : foldersIn(dataset.folder))
            if (!read.contains(inner) && (!sureVolumesIn(inner).empty() || fs::exists(inner / "dataset.json")))
                warn_(
                    std::format("{}: is left out, as the folder above it is read as one collection.", inner.string()));
    }

    std::function<void(const std::string&)> warn_;
    std::uint64_t mostBytes_, bytes_ = 0;
    std::string collection_;
    std::vector<Anatomy> anatomies_;
};

}  // namespace

std::vector<Anatomy> readCollections(const fs::path& folder, const std::function<void(const std::string&)>& warn,
                                     std::uint64_t mostBytes) {
    return explainingFailures(folder, [&] {
        if (!fs::exists(folder)) throw Error(folder, "does not exist.");
        if (!fs::is_directory(folder)) throw Error(folder, "is a file. The starter recipe learns from a folder.");
        CollectionReader reader(warn, mostBytes);
        if (isOneCollection(folder)) {
            reader.read(folder, fs::canonical(folder).filename());
            return reader.take();
        }
        const auto collections = entriesIn(folder, [](const fs::directory_entry& one) { return one.is_directory(); });
        for (const fs::path& collection : collections) try {
                reader.read(collection, collection.filename());
            } catch (const NoCases&) {
                warn(collection.string() + ": is left out, as it holds no volumes.");
            }
        std::vector<Anatomy> anatomies = reader.take();
        if (anatomies.empty()) throw Error(folder, "holds no label maps, no dataset, and no folders of either.");
        return anatomies;
    });
}

}  // namespace limn::io
