#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace limn::io {

enum class Compression : std::uint8_t { None, Gzip, Zlib };

/// Reads a file from an offset on, inflating it if need be. Throws Error if it is unreadable or damaged.
class ByteReader {
public:
    ByteReader(const std::filesystem::path& file, std::uint64_t offset, bool compressed);
    ~ByteReader();

    /// The most that the file could deliver, judging by its size.
    [[nodiscard]] std::uint64_t capacity() const { return capacity_; }
    /// Fills `bytes` unless the data ends first. Returns how many it got.
    std::size_t read(std::span<std::byte> bytes);
    /// Returns how many were there. Skipping to the end verifies the checksum of compressed data.
    std::uint64_t skip(std::uint64_t count);

private:
    struct Inflater;
    std::size_t readStored(std::span<std::byte> bytes);
    void refill();

    std::filesystem::path file_;
    std::ifstream stream_;
    std::uint64_t capacity_ = 0;
    std::unique_ptr<Inflater> inflater_;
};

/// Passes bytes on to a stream, deflating them if need be.
class ByteWriter {
public:
    ByteWriter(std::ostream& stream, Compression compression);
    ~ByteWriter();

    void write(std::span<const std::byte> bytes);
    /// Must follow the last of them.
    void finish();

private:
    struct Deflater;
    std::ostream& stream_;
    std::unique_ptr<Deflater> deflater_;
};

/// Judges by the first bytes, since downloads are often inflated, or deflated, without being renamed.
[[nodiscard]] bool isGzipFile(const std::filesystem::path& file);
/// False unless `zlib` is a sound stream that exactly fills `plain`.
[[nodiscard]] bool inflateInto(std::span<std::byte> plain, std::span<std::uint8_t> zlib);

/// Creates a file and fills it. Throws std::filesystem::filesystem_error unless every byte was taken.
void writeFile(const std::filesystem::path& file, const std::function<void(std::ostream&)>& fill);

}  // namespace limn::io
