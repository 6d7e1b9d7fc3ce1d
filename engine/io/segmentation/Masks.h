#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/volume/Image.h"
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

/// Makes a folder with a mask for each segment that has voxels. Throws Error if it exists and is not empty.
void writeMasks(const std::filesystem::path& folder, const Segmentation& segmentation, const Image& like);

// What the name of a mask's file says about the structure in it.

/// Words such as "seg" and "mask", or "img" and "scan". They are in lower case.
[[nodiscard]] bool saysLabel(const std::string& word);
[[nodiscard]] bool saysImage(const std::string& word);

/// The file's name without its case's name and the words for a label: "liver" for ct07_liver_mask.nii.gz. The image's
/// name, or its folder's, is the case's. Empty if nothing else is left.
[[nodiscard]] std::string subjectOf(const std::filesystem::path& mask, const std::filesystem::path& image);

/// Whether one of its words is an organ, a lesion or a target volume.
[[nodiscard]] bool namesAnatomy(std::string_view subject);
/// Whether one of its words tells readers or attempts apart, as in "rater2" and "liver_final".
[[nodiscard]] bool namesVersion(std::string_view subject);

/// The label with the same words, in any order, but for a case's name before them or a version. Null if there is none.
[[nodiscard]] const Label* labelNamedBy(std::string_view subject, const LabelScheme& scheme);

}  // namespace limn::io
