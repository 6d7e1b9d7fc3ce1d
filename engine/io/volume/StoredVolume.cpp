#include "engine/io/volume/StoredVolume.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <format>
#include <limits>
#include <memory>
#include <numbers>

#include "engine/core/Error.h"
#include "engine/core/geometry/IndexMap.h"
#include "engine/core/platform/Pages.h"
#include "engine/io/file/ByteStream.h"
#include "engine/io/file/Limits.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t valuesAtATime = 1 << 16;

template <class T>
void decodeAs(const StoredVolume& volume, const std::byte* bytes, std::span<float> values) {
    const auto at = [bytes](std::size_t n) {
        T value;
        std::memcpy(&value, bytes + n * sizeof(T), sizeof(T));
        return value;
    };
    const double slope = volume.slope, intercept = volume.intercept;
    if (slope == 1 && intercept == 0)
        for (std::size_t n = 0; n < values.size(); ++n) values[n] = static_cast<float>(at(n));
    else
        for (std::size_t n = 0; n < values.size(); ++n)
            values[n] = static_cast<float>(static_cast<double>(at(n)) * slope + intercept);
}

struct Decoder {
    std::size_t bytes;
    void (*decode)(const StoredVolume&, const std::byte*, std::span<float>);
};
template <class... T>
constexpr std::array<Decoder, sizeof...(T)> decodersFor{Decoder{sizeof(T), decodeAs<T>}...};
// In the order of PixelType.
constexpr auto decoders = decodersFor<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t,
                                      std::int32_t, std::uint64_t, std::int64_t, float, double>;

void decode(const StoredVolume& volume, std::span<std::byte> bytes, std::span<float> values) {
    const Decoder& decoder = decoders[static_cast<std::size_t>(volume.type)];
    if (volume.bigEndian)
        for (std::size_t at = 0; at < bytes.size(); at += decoder.bytes)
            std::ranges::reverse(bytes.subspan(at, decoder.bytes));
    decoder.decode(volume, bytes.data(), values);
}

[[noreturn]] void failTruncated(const StoredVolume& volume) {
    const auto& size = volume.grid.size;
    const std::string holder = volume.dataFile == volume.file ? "the file" : volume.dataFile.filename().string();
    throw Error(volume.file, std::format("is truncated: its header claims {}x{}x{} voxels in {} bytes, more than {} "
                                         "holds. Copy it again.",
                                         size[0], size[1], size[2], volume.byteCount(), holder));
}

// Scattered or textual data lies in the header's folder, and takes at least a byte a value.
bool folderCouldHold(const StoredVolume& volume) {
    if (!volume.scattered) return fs::file_size(volume.file) * (volume.compressed ? 1000 : 1) >= volume.valueCount();
    std::uint64_t capacity = 0;
    const fs::path folder = fs::absolute(volume.file).parent_path();
    for (const auto& entry : fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
        if (entry.is_regular_file()) capacity += entry.file_size();
        if (capacity * (volume.compressed ? 1000 : 1) >= volume.valueCount()) return true;
    }
    return false;
}

void checkGeometry(StoredVolume& volume) {
    const Grid& grid = volume.grid;
    const auto& d = grid.direction;
    const double determinant = determinantOf(grid);
    const bool spaced = std::ranges::all_of(grid.spacingMm, [](double mm) { return std::isfinite(mm) && mm > 0; });
    if (!spaced || !std::isfinite(grid.origin.x + grid.origin.y + grid.origin.z + determinant) ||
        std::abs(determinant) < 1e-3)
        throw Error(volume.file, "has no usable geometry: its spacing, origin or axes are zero or not numbers.");

    double skewDegrees = 0;
    for (int a = 0; a < 3; ++a) {
        const int b = (a + 1) % 3;
        const double cosine = std::abs(d[a] * d[b] + d[3 + a] * d[3 + b] + d[6 + a] * d[6 + b]);
        skewDegrees = std::max(skewDegrees, std::asin(std::min(cosine, 1.0)) * 180 / std::numbers::pi);
    }
    if (skewDegrees > 0.1)
        volume.warnings.push_back(std::format(
            "Its axes are sheared by {:.3g} degrees. Positions and measures follow the header, but shapes are drawn "
            "as if the axes were square (limn convert --unshear resamples it).",
            skewDegrees));
    else if (skewDegrees > 0.003)
        volume.warnings.push_back(
            std::format("Its axes are skewed by {:.2g} degrees, which is rounding. The header is kept.", skewDegrees));
}

}  // namespace

std::size_t bytesOf(PixelType type) { return decoders[static_cast<std::size_t>(type)].bytes; }

void reserveVolume(std::vector<float>& values, std::size_t count) {
    values.reserve(count);
    preferHugePages(values.data(), count * sizeof(float));
}

void warnOfNoOrientation(StoredVolume& volume, std::string_view lacking) {
    volume.hasOrientation = false;
    volume.warnings.push_back(noOrientation(lacking));
}

std::string noOrientation(std::string_view lacking) {
    return std::format("It has no orientation{}, so left and right are unknown.",
                       lacking.empty() ? "" : std::format(" (no {})", lacking));
}

void checkHeader(StoredVolume& volume) {
    checkVolumeSize(volume.file, volume.grid.size,
                    static_cast<double>(volume.components) * static_cast<double>(volume.frames));
    checkGeometry(volume);

    if (volume.readAll) {
        if (!folderCouldHold(volume)) failTruncated(volume);
        return;
    }
    if (!fs::is_regular_file(volume.dataFile))
        throw Error(volume.file, "its data file " + volume.dataFile.string() + " is missing. Keep the two together.");
    if (ByteReader(volume.dataFile, volume.dataOffset, volume.compressed).capacity() <
        volume.skippedBytes + volume.byteCount())
        failTruncated(volume);
}

void readValues(StoredVolume& volume, std::uint64_t keptBytes,
                const std::function<void(std::span<const float>)>& receive) {
    checkMemory(volume.file, keptBytes + (volume.readAll ? volume.byteCount() : 0));
    const std::size_t width = bytesOf(volume.type);
    std::vector<float> values(std::min<std::uint64_t>(valuesAtATime, volume.valueCount()));
    const auto decodeAll = [&](const auto& nextBytes) {
        for (std::uint64_t done = 0, total = volume.valueCount(); done < total; done += values.size()) {
            values.resize(std::min<std::uint64_t>(valuesAtATime, total - done));
            decode(volume, nextBytes(done * width, values.size() * width), values);
            receive(values);
        }
    };

    if (volume.readAll) {
        const std::unique_ptr<void, void (*)(void*)> all(::operator new(volume.byteCount()), ::operator delete);
        volume.readAll(all.get());
        return decodeAll([&](std::size_t from, std::size_t count) {
            return std::span(static_cast<std::byte*>(all.get()) + from, count);
        });
    }
    ByteReader reader(volume.dataFile, volume.dataOffset, volume.compressed);
    reader.skip(volume.skippedBytes);
    std::vector<std::byte> buffer(values.size() * width);
    decodeAll([&](std::size_t, std::size_t count) {
        const auto bytes = std::span(buffer).first(count);
        if (reader.read(bytes) < count) failTruncated(volume);
        return bytes;
    });
    constexpr std::uint64_t padding = 512;
    if (const std::uint64_t extra = reader.skip(std::numeric_limits<std::uint64_t>::max());
        extra > padding && !volume.hasTrailer)
        volume.warnings.push_back(
            std::format("It holds {} bytes more than its header describes, so the header may be wrong.", extra));
}

void readLabelValues(StoredVolume& volume, std::uint64_t keptBytes,
                     const std::function<void(std::span<const LabelValue>)>& receive) {
    // Adding this rounds a float from 0 to 65535 to a whole number, which then lies in the lowest bits.
    constexpr float shifter = 1 << 23;
    const auto nearest = [](float value) {
        return static_cast<LabelValue>(std::bit_cast<std::uint32_t>((std::isnan(value) ? 0 : value) + shifter));
    };
    // A label that is saved through a scale factor comes back up to half a step off, and may be saved again as floats.
    const bool scaled = volume.type < PixelType::Float32 && std::abs(volume.slope) < 0.9;
    const auto rounding = static_cast<float>(std::max(0.05, scaled ? 0.501 * std::abs(volume.slope) : 0));
    std::vector<LabelValue> labels;
    std::size_t done = 0;
    readValues(volume, keptBytes, [&](std::span<const float> values) {
        labels.resize(values.size());
        std::ranges::transform(values, labels.data(), nearest);
        // With its own copy of the rounding, or the count is not vectorised.
        const auto isNoLabel = [=](float value) {
            return std::abs(value - static_cast<float>(nearest(value))) > rounding;
        };
        int faults = 0;
        for (const float value : values) faults += isNoLabel(value) ? 1 : 0;
        if (faults > 0) {
            const auto bad = std::ranges::find_if(values, isNoLabel);
            const auto [i, j, k] =
                volume.grid.voxelOf((done + (bad - values.begin())) / volume.components % volume.grid.voxelCount());
            throw Error(volume.file, std::format("is not a label map: voxel [{}, {}, {}] holds {:.7g}, but labels are "
                                                 "whole numbers from 0 to 65535.",
                                                 i, j, k, *bad));
        }
        done += values.size();
        receive(labels);
    });
}

}  // namespace limn::io
