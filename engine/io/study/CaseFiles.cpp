#include "engine/io/study/CaseFiles.h"

#include <algorithm>
#include <format>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/core/volume/Segments.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/dataset/ImageTracking.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/image/Scans.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {

namespace fs = std::filesystem;

namespace {

/// Hides the voxels that nobody has labelled.
Flattened asShown(Flattened found, const TrainingCase& item, Image& image) {
    for (const std::string& note : found.notes) image.warnings.push_back(item.label.filename().string() + ": " + note);
    std::vector<LabelValue>& voxels = found.mask.voxels;
    if (const auto count = item.ignored ? std::ranges::count(voxels, *item.ignored) : 0; count > 0) {
        std::ranges::replace(voxels, *item.ignored, LabelValue{0});
        image.warnings.push_back(
            std::format("Its dataset marks {} voxels as not labelled. They are shown empty, and training ignores those "
                        "that you leave so.",
                        count));
    }
    return found;
}

/// Those that change when its image does.
std::vector<fs::path> imageFilesOf(const DatasetCase& item) {
    std::vector<fs::path> files{item.image};
    try {
        if (std::vector<fs::path> parts = filesOf(item.image); !parts.empty()) files = std::move(parts);
    } catch (const fs::filesystem_error&) {
        return files;  // Whoever reads it says what is wrong.
    }
    files.insert(files.end(), item.moreChannels.begin(), item.moreChannels.end());
    return files;
}

}  // namespace

Flattened readLabelOf(const DatasetCase& item, Image& image, const LabelScheme& scheme) {
    const auto read = [&](const TrainingCase& files) {
        return asShown(readCaseLabels(files, image, scheme), files, image);
    };
    if (!item.label.empty()) return read(item.forTraining(false));
    try {
        if (!item.startLabel.empty()) return read(item.forStarting());
    } catch (const Error& failure) {
        image.warnings.push_back(std::string("Its starting label is not shown. ") + failure.what());
    }
    return {LabelMap(image.grid), scheme};
}

Flattened readTruthOf(const DatasetCase& item, Image& image, const LabelScheme& scheme) {
    const TrainingCase files = item.forTraining(false);
    try {
        Flattened found = asShown(readWholeTruth(files, image, scheme), files, image);
        found.notes.clear();
        return found;
    } catch (const UnnamedValue& fault) {
        Flattened found = readLabelOf(item, image, scheme);
        found.notes = {fault.what()};
        return found;
    }
}

std::optional<LabelMap> withIgnoredVoxels(const LayeredMask& mask, const DatasetCase& item, const Image& image,
                                          const LabelScheme& scheme) try {
    if (item.label.empty() || !item.ignored || findLabel(scheme, *item.ignored) != nullptr) return std::nullopt;
    LabelMap merged = readCaseLabels(item.forTraining(false), image, scheme).mask;
    std::ranges::transform(
        mask.shared().voxels, merged.voxels, merged.voxels.begin(),
        [&](LabelValue now, LabelValue before) { return now == 0 && before == *item.ignored ? before : now; });
    for (const auto& [value, voxels] : mask.overlapping())
        if (const Label* label = findLabel(scheme, value); label == nullptr || !label->derivation)
            paint(merged, selected(merged, voxels, [&](LabelValue held) { return held == item.ignored; }), 0);
    return merged;
} catch (const Error&) {
    return std::nullopt;  // A label that cannot be read must not keep its replacement from being written.
}

Image readImageOf(const DatasetCase& item, const std::vector<std::string>& channelNames) {
    return readChannels(item.image, item.moreChannels, channelNames);
}

StoredCase readImageOfCase(DatasetCase& item, const fs::path& finalLabel,
                           const std::vector<std::string>& channelNames) {
    std::error_code unreadable;
    if (!item.staleLabel.empty()) item.label = std::exchange(item.staleLabel, {});
    if (fs::exists(finalLabel, unreadable))
        item.label = finalLabel;
    else if (!fs::exists(item.label, unreadable) && !unreadable)
        item.label.clear();

    StoredCase loaded;
    std::vector<fs::path> labelFiles = labelFilesOf(item.forTraining(false));
    labelFiles.push_back(finalLabel);
    loaded.labelWatch = FileWatch(std::move(labelFiles));
    loaded.imageFile = item.image;
    loaded.imageWatch = FileWatch(imageFilesOf(item));
    ImageIdentity now{stampOfCase(item.forTraining(false)), markOfCase(item.forTraining(false))};
    loaded.image = readImageOf(item, channelNames);
    now.exact = fingerprintOf(loaded.image);
    if (now.exact == item.identity.exact) now.scan = item.identity.scan;
    if (now.scan.empty() && !(item.label.empty() && item.drawnOn.empty())) now.scan = fingerprintOfScan(loaded.image);
    item.identity = now;
    if (isDrawnOnAnother(item.label, item, now)) {
        item.staleLabel = std::exchange(item.label, {});
        loaded.image.warnings.emplace_back(faultOfStaleLabel(item.staleLabel, item.image).what());
    }
    return loaded;
}

fs::path copyInto(const Dataset& dataset, const fs::path& volume) {
    const std::string id = caseIdOf(volume);
    const bool single = isWritableVolume(volume) && filesOf(volume).size() == 1;
    const auto atTop = [&](const DatasetCase& item) { return item.image.parent_path() == dataset.folder; };
    const fs::path folder =
        std::ranges::any_of(dataset.cases, atTop) ? dataset.folder : dataset.cases.back().image.parent_path();
    fs::path copy = folder / (single ? volume.filename().string() : id + ".nii.gz");
    if (std::ranges::count(dataset.cases, id, &DatasetCase::id) > 0 || fs::exists(copy))
        throw Error(volume, "was not added: the study has a case \"" + id + "\" already.");
    if (single)
        copyAtomically(volume, copy);
    else
        writeImage(copy, readImage(volume));
    return copy;
}

}  // namespace limn::io
