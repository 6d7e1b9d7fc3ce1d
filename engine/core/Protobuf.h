#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>

// Writes Protocol Buffers: a message is its fields, one after another. A few are not worth a dependency on the library.
namespace limn::protobuf {

template <class Number>
[[nodiscard]] std::string bytesOf(Number number) {
    static_assert(std::endian::native == std::endian::little);
    const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
    return {bytes.begin(), bytes.end()};
}

[[nodiscard]] inline std::string varint(std::uint64_t number) {
    std::string bytes;
    for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
    return bytes + static_cast<char>(number);
}

[[nodiscard]] inline std::string field(int number, std::int64_t value) { return varint(number << 3) + varint(value); }
[[nodiscard]] inline std::string field(int number, int value) { return field(number, std::int64_t{value}); }
[[nodiscard]] inline std::string field(int number, double value) { return varint(number << 3 | 1) + bytesOf(value); }
[[nodiscard]] inline std::string field(int number, float value) { return varint(number << 3 | 5) + bytesOf(value); }
[[nodiscard]] inline std::string field(int number, const std::string& value) {
    return varint(number << 3 | 2) + varint(value.size()) + value;
}

}  // namespace limn::protobuf
