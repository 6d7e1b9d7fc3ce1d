#pragma once

#include <filesystem>
#include <optional>

#include "engine/core/volume/Image.h"

namespace limn::io {

/// Makes the voxels that are NaN or infinite the image's `unmeasured` ones, and sets its `min` and `max`. They take
/// their channel's lowest value, except that minus infinity becomes `padding` if that is given.
/// Throws Error if a channel has no other voxel.
void fillUnmeasured(Image& image, const std::filesystem::path& file, std::optional<float> padding = {});

/// The voxels of another grid that lie nearest to these.
[[nodiscard]] Spans movedTo(const Spans& voxels, const Grid& own, const Grid& onto);

}  // namespace limn::io
