#include "engine/io/inspect/Content.h"

#include <algorithm>
#include <format>

#include "engine/core/Text.h"
#include "engine/io/image/ImageFiles.h"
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

}  // namespace limn::io
