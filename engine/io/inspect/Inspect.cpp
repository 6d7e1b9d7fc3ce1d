#include "engine/io/inspect/Inspect.h"

#include <algorithm>
#include <format>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;
using Warn = std::function<void(const std::string&)>;

SegmentedVolume readSegmented(const fs::path& path) {
    Segmentation segmentation = readSegmentation(path, nullptr);
    const Flattened flat = flatten(segmentation, {});
    const auto [low, high] = std::ranges::minmax(flat.mask.voxels);
    Image image =
        isVolumeFile(path)
            ? readImage(path)
            : Image{.grid = segmentation.grid, .min = static_cast<float>(low), .max = static_cast<float>(high)};
    image.warnings = segmentation.notes;
    return {std::move(image), std::move(segmentation.segments), flat.overlappingVoxels};
}

Content contentOfScan(const DicomScan& scan, const Warn& warn) {
    const auto isVolume = [](const SeriesInfo& series) { return series.setAside.empty(); };
    if (std::ranges::count_if(scan.list().series, isVolume) > 1) return scan;
    Image image = scan.read();
    for (const SeriesInfo& series : scan.list().series)
        if (!isVolume(series)) warn(std::format("set aside: {}: {}", describe(series), series.setAside));
    return image;
}

Content contentOfFolder(const fs::path& folder, const Warn& warn) {
    Dataset dataset;
    try {
        dataset = readDataset(folder);
    } catch (const NoCases&) {
        const DicomScan scan(folder);
        if (scan.list().series.empty() && !holdsDicom(folder)) throw;
        return contentOfScan(scan, warn);
    }
    const bool isBare = dataset.layout == plainStudyLayout && dataset.labels.empty();
    if (!isBare || !holdsDicom(folder) || fs::exists(folder / ".limn")) return dataset;
    warn(std::format("Beside its DICOM, the folder holds {} other volume(s).", dataset.cases.size()));
    return contentOfScan(DicomScan(folder), warn);
}

void surveyLabel(CaseSurvey& found, const LabelScheme& scheme) {
    const auto& file = found.item.label;
    const Image geometry = found.image ? *found.image : readGeometry(file);
    Flattened labels;
    try {
        labels = readWholeTruth(found.item.forTraining(false), geometry, scheme);
        for (const std::string& note : labels.notes)
            if (found.image) found.image->warnings.push_back(file.filename().string() + ": " + note);
    } catch (const UnnamedValue& fault) {
        labels = readCaseLabels(found.item.forTraining(false), geometry, scheme);
        found.faults.emplace_back(fault.what());
    }
    found.voxels = voxelsByValue(labels.mask);
    for (const auto& [label, voxels] : labels.overlapping)
        if (!voxels.empty()) found.voxels[label] = voxelCount(voxels);
}

CaseSurvey surveyCase(const DatasetCase& item, const Dataset& dataset) {
    CaseSurvey found{.item = item};
    const auto notingFaults = [&](const auto& check) {
        try {
            check();
        } catch (const Error& fault) {
            found.faults.emplace_back(fault.what());
        }
    };
    notingFaults([&] {
        Image image = readChannels(item.image, item.moreChannels, dataset.channelNames);
        image.voxels = std::vector<float>();
        if (image.min == image.max) image.warnings.push_back(std::format("Every voxel is {}.", image.min));
        found.image = std::move(image);
    });
    if (!item.label.empty()) notingFaults([&] { surveyLabel(found, dataset.labels); });
    if (!item.startLabel.empty() && found.image)
        notingFaults([&] { std::ignore = readCaseLabels(item.forStarting(), *found.image, dataset.labels); });
    return found;
}

void noteOddChannelCounts(std::vector<CaseSurvey>& cases, int named) {
    std::map<int, int> casesByChannels;
    for (const CaseSurvey& found : cases)
        if (found.image) ++casesByChannels[found.image->channels];
    if (casesByChannels.empty()) return;
    const int usual = named > 0 ? named : std::ranges::max_element(casesByChannels, {}, [](const auto& entry) {
                                              return entry.second;
                                          })->first;
    for (CaseSurvey& found : cases)
        if (found.image && found.image->channels != usual)
            found.faults.push_back(std::format("{}: has {} channel(s), where {} {}.", found.item.image.string(),
                                               found.image->channels,
                                               named > 0 ? "the dataset names" : "other cases have", usual));
}

}  // namespace

Content readContent(const fs::path& path, std::optional<int> series, const Warn& warn) {
    if (series) return readDicomImage(path, series);
    if (std::error_code unreadable; fs::is_directory(path, unreadable)) return contentOfFolder(path, warn);
    if (lowerCase(path.extension()) == ".json") return readDataset(path);
    if (holdsSegments(path)) return readSegmented(path);
    if (dicomKindOf(path) == DicomKind::Image) return contentOfScan(DicomScan(path), warn);
    if (isLabelTable(path)) return readLabelTable(path);
    if (namesItsLabels(path)) return readSegmented(path);
    return readImage(path);
}

Survey surveyDataset(const Dataset& dataset, const std::function<void(double)>& progress) {
    Survey survey;
    for (const Error& fault : dataset.faults) survey.faults.emplace_back(fault.what());
    for (const DatasetCase& item : dataset.cases) {
        progress(static_cast<double>(survey.cases.size()) / static_cast<double>(dataset.cases.size()));
        survey.cases.push_back(surveyCase(item, dataset));
    }
    progress(1);
    noteOddChannelCounts(survey.cases, static_cast<int>(dataset.channelNames.size()));
    for (const CaseSurvey& found : survey.cases)
        survey.faults.insert(survey.faults.end(), found.faults.begin(), found.faults.end());
    return survey;
}

}  // namespace limn::io
