#include "engine/io/file/Fingerprint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cmath>
#include <format>

#include "engine/core/geometry/Orientation.h"
#include "engine/io/file/ByteStream.h"

namespace limn::io {
namespace {

template <class Values>
XXH64_hash_t hashOf(const Values& values, XXH64_hash_t before = 0) {
    const auto bytes = std::as_bytes(std::span(values));
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), before);
}

std::string hexadecimal(XXH64_hash_t hash) { return std::format("{:016x}", hash); }

}  // namespace

std::string fingerprintOf(const Image& image) {
    const Grid& grid = image.formerGrid ? *image.formerGrid : image.grid;  // As the drafts of release 0.1 have it.
    std::vector<std::int64_t> geometry{grid.size[0], grid.size[1], grid.size[2], image.channels};
    for (const VoxelIndex corner : {VoxelIndex{}, {grid.size[0], 0, 0}, {0, grid.size[1], 0}, {0, 0, grid.size[2]}}) {
        const WorldPoint point = grid.pointAt(corner);
        for (const double mm : {point.x, point.y, point.z}) geometry.push_back(std::llround(mm * 100));
    }
    return hexadecimal(hashOf(image.voxels, hashOf(geometry)));
}

std::string fingerprintOfScan(const Image& image) {
    const Orientation orientation(image.grid);
    const auto size = orientation.uprightGrid().size;
    const std::ptrdiff_t stride = orientation.fileStride(0);
    std::vector<float> row(size[0]);
    XXH64_hash_t sum = 0;
    for (int channel = 0; channel < image.channels; ++channel) {
        XXH64_hash_t hash = hashOf(size);
        for (int k = 0; k < size[2]; ++k)
            for (int j = 0; j < size[1]; ++j) {
                const float* first = image.channel(channel).data() + orientation.fileOffset({0, j, k});
                // Adding 0 turns -0 into 0, as a file of integers does.
                for (int i = 0; i < size[0]; ++i) row[i] = first[i * stride] + 0.0F;
                hash = hashOf(row, hash);
            }
        sum += hash;
    }
    return hexadecimal(sum);
}

std::string fingerprintOfText(std::string_view text) { return hexadecimal(hashOf(text)); }

std::string fingerprintOfFile(const std::filesystem::path& file) {
    if (std::error_code missing; !std::filesystem::is_regular_file(file, missing)) return {};
    ByteReader reader(file, 0, false);
    std::vector<std::byte> buffer(1 << 16);
    XXH64_hash_t hash = 0;
    while (const std::size_t count = reader.read(buffer)) hash = hashOf(std::span(buffer).first(count), hash);
    return hexadecimal(hash);
}

std::int64_t checksumOf(std::span<const std::uint8_t> bytes, std::uint64_t seed) {
    return static_cast<std::int64_t>(hashOf(bytes, seed));
}

}  // namespace limn::io
