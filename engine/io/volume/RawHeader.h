#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "engine/io/file/ByteStream.h"

namespace limn::io {

/// The start of a file, inflated if need be, in either byte order.
struct RawHeader {
    std::array<std::byte, 544> bytes{};  ///< As long as the longest header, NIfTI 2's with its extension flag.
    std::size_t available = 0;
    bool bigEndian = false;

    explicit RawHeader(const std::filesystem::path& file)
        : available(ByteReader(file, 0, isGzipFile(file)).read(bytes)) {}

    template <class T>
    [[nodiscard]] T at(std::size_t offset) const {
        std::array<std::byte, sizeof(T)> field{};
        std::memcpy(field.data(), &bytes[offset], sizeof(T));
        if (bigEndian) std::ranges::reverse(field);
        return std::bit_cast<T>(field);
    }
    [[nodiscard]] bool hasMagic(std::size_t offset, const char* magic) const {
        return std::memcmp(&bytes[offset], magic, 4) == 0;
    }
};

}  // namespace limn::io
