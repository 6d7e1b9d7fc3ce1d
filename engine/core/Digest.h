#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Hashes that tell contents apart. They are no defence against someone who wants a collision.
namespace limn {

/// 32 hexadecimal digits.
[[nodiscard]] std::string digestOf(std::string_view text);
/// Of what the files hold, in order, whatever their names and dates. Nothing if there are none or one cannot be read.
[[nodiscard]] std::optional<std::string> digestOfFiles(const std::vector<std::filesystem::path>& files);

[[nodiscard]] std::uint64_t checksumOf(std::span<const std::byte> bytes, std::string_view key);

}  // namespace limn
