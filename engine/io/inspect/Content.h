#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <variant>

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

}  // namespace limn::io
