#pragma once

#include <filesystem>

#include "engine/core/volume/Segments.h"

// 3D Slicer's .seg.nrrd: a NRRD whose header names the segments, with a layer more wherever they overlap.
namespace limn::io {

[[nodiscard]] bool hasSlicerEnding(const std::filesystem::path& file);
/// From the header alone, so without their voxels. None for any other file, whatever its ending.
[[nodiscard]] std::vector<Segment> slicerSegmentsIn(const std::filesystem::path& file);
[[nodiscard]] bool holdsSlicerSegments(const std::filesystem::path& file);

}  // namespace limn::io
