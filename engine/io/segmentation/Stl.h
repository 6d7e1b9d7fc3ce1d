#pragma once

#include <filesystem>

#include "engine/core/volume/Segments.h"

namespace limn::io {

/// A closed surface around each segment, half-way between its voxels and the others, in millimetres, LPS.
/// Throws Error if no voxel is labelled.
void writeStl(const std::filesystem::path& file, const Segmentation& segmentation);

}  // namespace limn::io
