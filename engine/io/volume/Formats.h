#pragma once

#include <filesystem>

#include "engine/io/file/Failures.h"
#include "engine/io/volume/OutgoingVolume.h"
#include "engine/io/volume/StoredVolume.h"

// ITK interprets the headers, but the voxels are streamed by StoredVolume and OutgoingVolume. ITK's own paths
// accept truncated data, turn NaN into zero, hold a second copy of the volume, and overlook a full disk.
namespace limn::io {

struct VolumeFormat {
    std::string_view name;
    std::vector<std::string_view> endings{};        ///< In lower case, and each before any that it ends with.
    std::vector<std::string_view> sharedEndings{};  ///< Those that mostly hold other things, such as .tif.
    std::vector<std::string_view> dataEndings{};    ///< Of the half of a pair that is not its header.
    StoredVolume (*readHeader)(const std::filesystem::path&);
    void (*write)(const std::filesystem::path&, const OutgoingVolume&) = nullptr;
};

/// In any format, and checked.
[[nodiscard]] StoredVolume readHeader(const std::filesystem::path& file);
/// Atomically, in the format that the ending names.
void writeVolume(const std::filesystem::path& file, const OutgoingVolume& volume);

}  // namespace limn::io
