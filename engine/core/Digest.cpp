#include "engine/core/Digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <format>
#include <fstream>

namespace limn {
namespace {

std::string spelled(XXH128_hash_t hash) { return std::format("{:016x}{:016x}", hash.high64, hash.low64); }

}  // namespace

std::string digestOf(std::string_view text) { return spelled(XXH3_128bits(text.data(), text.size())); }

std::optional<std::string> digestOfFiles(const std::vector<std::filesystem::path>& files) {
    if (files.empty()) return std::nullopt;
    std::string digests, block(std::size_t{64} << 10, '\0');
    for (const std::filesystem::path& file : files) {
        XXH3_state_t state{};
        XXH3_128bits_reset(&state);
        std::ifstream stream(file, std::ios::binary);
        while (stream.read(block.data(), std::ssize(block)).gcount() > 0)
            XXH3_128bits_update(&state, block.data(), stream.gcount());
        if (!stream.eof()) return std::nullopt;
        digests += spelled(XXH3_128bits_digest(&state));
    }
    return digestOf(digests);
}

std::uint64_t checksumOf(std::span<const std::byte> bytes, std::string_view key) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), XXH3_64bits(key.data(), key.size()));
}

}  // namespace limn
