#pragma once

#include <filesystem>

#include "engine/io/file/Failures.h"
#include "engine/io/volume/OutgoingVolume.h"
#include "engine/io/volume/StoredVolume.h"

// ITK interprets the headers, but the voxels are streamed by StoredVolume and OutgoingVolume. ITK's own paths
// accept truncated data, turn NaN into zero, hold a second copy of the volume, and overlook a full disk.
namespace limn::io {

/// In any format, and checked.
[[nodiscard]] StoredVolume readHeader(const std::filesystem::path& file);
/// Atomically, in the format that the ending names.
void writeVolume(const std::filesystem::path& file, const OutgoingVolume& volume);

[[noreturn]] void failOnAnotherGrid(const std::filesystem::path& label, const Grid& own, const Grid& image);

inline constexpr const char* noOrientation = "It has no orientation, so left and right are unknown.";

/// Also the header of a NIfTI or Analyze pair.
[[nodiscard]] StoredVolume readNiftiHeader(const std::filesystem::path& file);
[[nodiscard]] StoredVolume readMghHeader(const std::filesystem::path& file);
[[nodiscard]] StoredVolume readNrrdHeader(const std::filesystem::path& file);
[[nodiscard]] StoredVolume readMetaImageHeader(const std::filesystem::path& file);
[[nodiscard]] StoredVolume readGiplHeader(const std::filesystem::path& file);
[[nodiscard]] StoredVolume readVtkHeader(const std::filesystem::path& file);
[[nodiscard]] StoredVolume readMincHeader(const std::filesystem::path& file);
[[nodiscard]] StoredVolume readHdf5Header(const std::filesystem::path& file);
[[nodiscard]] StoredVolume readTiffHeader(const std::filesystem::path& file);
[[nodiscard]] StoredVolume readMrcHeader(const std::filesystem::path& file);
[[nodiscard]] StoredVolume readBioRadHeader(const std::filesystem::path& file);

void writeNifti(const std::filesystem::path& file, const OutgoingVolume& volume);
void writeNrrd(const std::filesystem::path& file, const OutgoingVolume& volume);
void writeMetaImage(const std::filesystem::path& file, const OutgoingVolume& volume);

}  // namespace limn::io
