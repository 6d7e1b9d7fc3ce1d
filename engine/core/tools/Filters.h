#pragma once

#include <optional>

#include "engine/core/edit/ToolSettings.h"
#include "engine/core/volume/Derivation.h"
#include "engine/core/volume/Image.h"
#include "engine/core/volume/Spans.h"

// New sets of voxels from old. Each works inside the set's own box, and throws Error on a bad setting.
namespace limn {

[[nodiscard]] Spans inRange(const Spans& voxels, const Image& image, const IntensityRange& range);

/// What the voxels enclose: whatever has no way out of the volume, or of its slice across `axis`, through faces.
[[nodiscard]] Spans holesOf(const Spans& voxels, const Grid& grid, std::optional<int> axis);

/// Those that lie further than `mm` from every other voxel. The volume's edge does not count as outside.
[[nodiscard]] Spans shrunk(const Spans& voxels, const Grid& grid, double mm);

/// The same with a distance, none of them negative, for each side.
[[nodiscard]] Spans shrunk(const Spans& voxels, const Grid& grid, Margins mm);

/// Where a Gaussian blur, cut off at four deviations, is above a half. The volume's edge is carried on outwards.
[[nodiscard]] Spans smoothed(const Spans& voxels, const Grid& grid, double sigmaMm);

}  // namespace limn
