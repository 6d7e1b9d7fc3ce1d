#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "engine/core/volume/LabelLegend.h"
#include "engine/core/volume/Segments.h"

// A segmentation as one file for each structure.
namespace limn::io {

/// The volumes in a folder, but for the image, each named after its file.
[[nodiscard]] std::vector<NamedMask> masksIn(const std::filesystem::path& folder, const std::filesystem::path& image);

/// Whether it holds at most one value besides 0. False if it cannot be read as a label map.
[[nodiscard]] bool isMask(const std::filesystem::path& file);

/// A segment for each mask that has voxels, placed on `onto` or, without that, on the first one's grid.
/// Throws Error at a file that holds several values.
[[nodiscard]] Segmentation readMasks(const std::vector<NamedMask>& masks, const Grid* onto,
                                     const std::function<LabelMap(const std::filesystem::path&)>& read);

}  // namespace limn::io
