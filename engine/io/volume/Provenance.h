#pragma once

#include <filesystem>
#include <optional>

#include "engine/core/volume/Image.h"
#include "engine/io/volume/HeaderFields.h"

// What a converted scan must not forget: its modality and units, its study, and which of its voxels, slices, sizes and
// axes were measured.
namespace limn::io {

/// Empty if there is nothing to remember. It names no patient.
[[nodiscard]] HeaderFields provenanceOf(const Image& image);
/// Other programs keep a header when they crop or reorient, so the fields hold their own grid, and are moved from it.
/// Throws Error if they are damaged.
void applyProvenance(Image& image, const HeaderFields& fields, const std::filesystem::path& file);

/// Makes the voxels that are NaN or infinite the image's `unmeasured` ones, and sets its `min` and `max`. They take
/// their channel's lowest value, except that minus infinity becomes `padding` if that is given.
/// Throws Error if a channel has no other voxel.
void fillUnmeasured(Image& image, const std::filesystem::path& file, std::optional<float> padding = {});

/// The voxels of another grid that lie nearest to these.
[[nodiscard]] Spans movedTo(const Spans& voxels, const Grid& own, const Grid& onto);

}  // namespace limn::io
