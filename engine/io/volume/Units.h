#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/volume/StoredVolume.h"

// From a format's own unit of length to millimetres.
namespace limn::io {

/// Nothing for what is no length, such as "pixel".
[[nodiscard]] std::optional<double> millimetresIn(const std::string& unit);

/// For a grid that was read in these units, one for each axis of its space. With a unit that is no length, the volume
/// has no spacing.
void convertToMillimetres(StoredVolume& volume, const std::array<std::string, 3>& units);

void setSpacing(StoredVolume& volume, const std::array<double, 3>& millimetres);
/// Where nnU-Net keeps the spacing of a volume that has none: `ID.json`, also for `ID_0000.tif`.
[[nodiscard]] std::vector<std::filesystem::path> spacingFilesOf(const std::filesystem::path& volume);
/// Returns whether one of them gives a spacing. Throws Error if that is unusable.
bool applySpacingFile(StoredVolume& volume);

}  // namespace limn::io
