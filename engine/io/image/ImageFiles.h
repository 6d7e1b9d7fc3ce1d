#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/volume/Image.h"

// A case's image, whatever holds it. Any thread may call these. They throw Error, naming the file and the cause.
namespace limn::io {

/// From a volume file, or a DICOM file or folder.
[[nodiscard]] Image readImage(const std::filesystem::path& file);
/// The channels of each file in turn. Files in another axis order than the first are reordered.
[[nodiscard]] Image readChannels(const std::filesystem::path& first, const std::vector<std::filesystem::path>& more,
                                 const std::vector<std::string>& names = {});

}  // namespace limn::io
