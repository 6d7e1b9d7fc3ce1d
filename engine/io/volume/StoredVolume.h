#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/volume/LabelMap.h"
#include "engine/io/volume/HeaderFields.h"

namespace limn::io {

enum class PixelType : std::uint8_t { UInt8, Int8, UInt16, Int16, UInt32, Int32, UInt64, Int64, Float32, Float64 };

[[nodiscard]] std::size_t bytesOf(PixelType type);

/// What a header says about its volume. Each format only fills this in; one reader then checks and decodes the voxels.
struct StoredVolume {
    std::filesystem::path file;
    Grid grid{};
    std::uint64_t components = 1;  ///< Values that lie side by side in each voxel.
    std::uint64_t frames = 1;      ///< Whole volumes that follow each other.
    PixelType type = PixelType::UInt8;
    bool bigEndian = false;
    double slope = 1, intercept = 0;

    std::filesystem::path dataFile{};
    std::uint64_t dataOffset = 0;
    bool compressed = false;
    std::uint64_t skippedBytes = 0;  ///< Before the first voxel, counted after inflating.
    bool hasTrailer = false;         ///< Whether the format allows other data after the last voxel.
    /// Set where the voxels are no single block of bytes (text, a file a slice): fills a buffer for all of them.
    std::function<void(void*)> readAll{};
    bool scattered = false;  ///< Whether `readAll` takes them from other files.

    std::vector<std::string> warnings{};
    std::vector<std::byte> sourceHeader{};
    std::string modality{};  ///< These four as in Image.
    bool hasSpacing = true, hasOrientation = true;
    std::optional<Grid> formerGrid{};
    HeaderFields fields{};
    std::vector<std::string> extensions{};  ///< Of a NIfTI header, but for Limn's own.

    [[nodiscard]] std::uint64_t channels() const { return components * frames; }
    [[nodiscard]] std::uint64_t valueCount() const { return grid.voxelCount() * channels(); }
    [[nodiscard]] std::uint64_t byteCount() const { return valueCount() * bytesOf(type); }
};

/// For a header that is `lacking` this field, or a format that has none.
void warnOfNoOrientation(StoredVolume& volume, std::string_view lacking = {});
[[nodiscard]] std::string noOrientation(std::string_view lacking = {});

/// Its pages cost nothing until they are written, so a header that lies is cheap.
void reserveVolume(std::vector<float>& values, std::size_t count);

/// Throws Error if the volume is past the limits, has no usable geometry, or claims more than its file can hold.
/// Warns of skewed axes.
void checkHeader(StoredVolume& volume);

/// Hands over every value, scaled, in stored order, a few thousand at a time. Throws Error if any is missing, or if
/// this machine has no room for the `keptBytes` that the receiver will hold.
void readValues(StoredVolume& volume, std::uint64_t keptBytes,
                const std::function<void(std::span<const float>)>& receive);
/// The same for labels. NaN is background. Throws Error at a value that is not close to a whole number from 0 to 65535.
void readLabelValues(StoredVolume& volume, std::uint64_t keptBytes,
                     const std::function<void(std::span<const LabelValue>)>& receive);

}  // namespace limn::io
