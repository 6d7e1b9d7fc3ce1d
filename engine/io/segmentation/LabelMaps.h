#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/core/volume/Label.h"
#include "engine/io/volume/VolumeFiles.h"

// Label maps that name their values in their header. These throw Error, naming the file.
namespace limn::io {

/// As Limn writes them, or in a NIfTI extension: Caret's XML, which TotalSegmentator writes too, or JSON.
[[nodiscard]] LabelScheme namesInHeader(const std::filesystem::path& file);

/// A label that is only called "label N" stays unnamed. See writeLabels for the description.
void writeLabelMap(const std::filesystem::path& file, const LabelMap& mask, const LabelScheme& names, const Image& like,
                   std::string_view description = limnsOwnLabels, HeaderFields more = {});

/// A script that renumbers a label map with nibabel copies its header, names and all. So Limn writes the size of each
/// label beside the names.
enum class HeaderOrigin : std::uint8_t { Limn, LimnForOtherVoxels, OtherProgram };
[[nodiscard]] HeaderOrigin originOfHeader(const std::filesystem::path& file, const LabelMap& mask);

/// These two are in rising order, without 0.
[[nodiscard]] std::map<LabelValue, std::size_t> voxelsByValue(const LabelMap& mask);
[[nodiscard]] std::vector<LabelValue> valuesIn(const LabelMap& mask);

}  // namespace limn::io
