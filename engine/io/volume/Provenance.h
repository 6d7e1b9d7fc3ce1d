#pragma once

#include <filesystem>

#include "engine/core/volume/Image.h"
#include "engine/io/volume/HeaderFields.h"

// What a converted scan must not forget: its modality, its study, and which of its voxels, slices, sizes and axes were
// measured.
namespace limn::io {

/// Empty if there is nothing to remember. It names no patient.
[[nodiscard]] HeaderFields provenanceOf(const Image& image);
/// Other programs keep a header when they crop or reorient, so the fields hold their own grid, and are moved from it.
/// Throws Error if they are damaged.
void applyProvenance(Image& image, const HeaderFields& fields, const std::filesystem::path& file);

}  // namespace limn::io
