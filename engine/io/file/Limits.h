#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>

// What input may hold: far above real use, and checked before any memory is set aside. For labels and segments it is
// `mostLabels` in Scheme.h. docs/reference/formats.md lists them all.
namespace limn::io {

inline constexpr int longestAxis = 32767;
inline constexpr int mostChannels = 4096;
inline constexpr std::uint64_t mostValues = 1ULL << 33;  ///< Voxels times channels.
inline constexpr std::size_t mostFiles = 1'000'000;      ///< In one folder, or in a tree that is searched.
inline constexpr std::uint64_t largestTextFile = 256 << 20;
inline constexpr std::uint64_t longestTextHeader = 16 << 20;

/// Throws Error, naming the file and the limits, if a volume of this size is empty or past one of them.
void checkVolumeSize(const std::filesystem::path& file, const std::array<int, 3>& size, double channels);
/// These two throw Error, naming the limit, if the count is past it.
void checkFileCount(const std::filesystem::path& folder, std::size_t files);
void checkLabelCount(const std::filesystem::path& file, std::size_t labels);

/// Throws Error, saying how much the file needs, if the machine does not have that free.
void checkMemory(const std::filesystem::path& file, std::uint64_t bytes);
/// For a segmentation that is held as runs, but will be painted on a grid of its own and then written or resampled.
inline void checkMemoryForLabels(const std::filesystem::path& file, std::uint64_t voxels) {
    checkMemory(file, 2 * voxels * sizeof(std::uint16_t));
}

}  // namespace limn::io
