#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "engine/core/volume/Image.h"

// Sixteen hexadecimal digits that tell whether something has changed. Studies and models store them, so they are part
// of those formats.
namespace limn::io {

/// Of its grid and values, however its file stores them.
[[nodiscard]] std::string fingerprintOf(const Image& image);
/// Of its values alone, as they lie in the patient. Another axis order or order of channels keeps it.
[[nodiscard]] std::string fingerprintOfScan(const Image& image);
[[nodiscard]] std::string fingerprintOfText(std::string_view text);
/// Empty if there is no such file.
[[nodiscard]] std::string fingerprintOfFile(const std::filesystem::path& file);
/// The same as a number. The seed ties the bytes to their place.
[[nodiscard]] std::int64_t checksumOf(std::span<const std::uint8_t> bytes, std::uint64_t seed);

}  // namespace limn::io
