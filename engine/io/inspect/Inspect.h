#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/core/volume/Segments.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/dicom/Dicom.h"

namespace limn::io {

struct SegmentedVolume {
    Image image;  ///< The volume that it is or, if DICOM, that it flattens to. Its warnings are the segmentation's.
    std::vector<Segment> segments;
    std::size_t overlappingVoxels = 0;
};

/// A DicomScan has several volumes to choose from.
using Content = std::variant<Image, SegmentedVolume, LabelScheme, DicomScan, Dataset>;

/// Finds out what a file or folder holds, and reads it. `warn` hears what is left aside. Throws Error.
[[nodiscard]] Content readContent(const std::filesystem::path& path, std::optional<int> series,
                                  const std::function<void(const std::string&)>& warn);

struct CaseSurvey {
    DatasetCase item;
    std::optional<Image> image{};                ///< Without its voxels. Nothing if it cannot be read.
    std::map<LabelValue, std::size_t> voxels{};  ///< For each of the dataset's values that occurs.
    std::vector<std::string> faults{};
};

struct Survey {
    std::vector<CaseSurvey> cases;
    std::vector<std::string> faults;  ///< The listing's, and then every case's.
};

/// Reads every image and label, one case at a time. A fault is noted, and the rest go on.
[[nodiscard]] Survey surveyDataset(const Dataset& dataset, const std::function<void(double)>& progress);

}  // namespace limn::io
