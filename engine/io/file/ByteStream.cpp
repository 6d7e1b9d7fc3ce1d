#include "engine/io/file/ByteStream.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "engine/core/Error.h"

namespace limn::io {
namespace {

constexpr std::size_t bufferBytes = 1 << 16;
constexpr std::uint64_t bestDeflateRatio = 1032;
constexpr int windowBits = 15, eitherWrapper = 32;
constexpr Bytef gzipFirstByte = 0x1f;

}  // namespace

ByteReader::ByteReader(const std::filesystem::path& file, std::uint64_t offset, bool compressed)
    : file_(file), stream_(file, std::ios::binary) {
    std::error_code failure(stream_ ? 0 : errno, std::generic_category());
    const std::uint64_t size = failure ? 0 : std::filesystem::file_size(file, failure);
    if (failure) throw Error(file, "cannot be read: " + failure.message() + ".");
    offset = std::min(offset, size);
    stream_.seekg(static_cast<std::streamoff>(offset));
    capacity_ = (size - offset) * (compressed ? bestDeflateRatio : 1);
    if (!compressed) return;
    stored_.resize(bufferBytes);
    inflater_ = std::make_unique<z_stream>();
    if (inflateInit2(inflater_.get(), windowBits + eitherWrapper) != Z_OK) throw std::bad_alloc();
}

ByteReader::~ByteReader() {
    if (inflater_) inflateEnd(inflater_.get());
}

std::size_t ByteReader::readStored(std::span<std::byte> bytes) {
    stream_.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
    if (stream_.bad()) throw Error(file_, "cannot be read: " + std::generic_category().message(errno) + ".");
    return static_cast<std::size_t>(stream_.gcount());
}

std::size_t ByteReader::read(std::span<std::byte> bytes) {
    if (!inflater_) return readStored(bytes);
    z_stream& z = *inflater_;
    z.next_out = reinterpret_cast<Bytef*>(bytes.data());
    z.avail_out = static_cast<uInt>(bytes.size());
    while (z.avail_out > 0) {
        if (z.avail_in == 0) {
            z.next_in = reinterpret_cast<const Bytef*>(stored_.data());
            z.avail_in = static_cast<uInt>(readStored(stored_));
        }
        if (betweenMembers_) {  // Parallel compressors write several gzip members in a row.
            if (z.avail_in == 0 || *z.next_in != gzipFirstByte) break;
            inflateReset(&z);
        }
        const int status = inflate(&z, Z_NO_FLUSH);
        betweenMembers_ = status == Z_STREAM_END;
        if (status == Z_BUF_ERROR) throw Error(file_, "is truncated: its compressed data ends early. Copy it again.");
        if (status != Z_OK && !betweenMembers_)
            throw Error(file_, "is damaged: its compressed data does not decode or fails its checksum. Copy it again.");
    }
    return bytes.size() - z.avail_out;
}

std::uint64_t ByteReader::skip(std::uint64_t count) {
    std::vector<std::byte> scrap(bufferBytes);
    std::uint64_t skipped = 0;
    while (skipped < count) {
        const std::size_t got = read(std::span(scrap).first(std::min<std::uint64_t>(scrap.size(), count - skipped)));
        if (got == 0) break;
        skipped += got;
    }
    return skipped;
}

bool startsLikeGzip(std::span<const std::byte> bytes) {
    return bytes.size() >= 2 && bytes[0] == std::byte{gzipFirstByte} && bytes[1] == std::byte{0x8b};
}

bool isGzipFile(const std::filesystem::path& file) {
    std::array<std::byte, 2> magic{};
    ByteReader(file, 0, false).read(magic);
    return startsLikeGzip(magic);
}

Buffer compressed(Buffer plain, Compression compression) {
    if (compression == Compression::None) return plain;
    constexpr int fastestLevel = 1;
    const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> deflater(
        libdeflate_alloc_compressor(fastestLevel), libdeflate_free_compressor);
    if (!deflater) throw std::bad_alloc();
    const auto in = plain.bytes();
    Buffer stored(libdeflate_gzip_compress_bound(deflater.get(), in.size()));  // Its wrapper is the longer one.
    stored.shrink((compression == Compression::Gzip ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
        deflater.get(), in.data(), in.size(), stored.bytes().data(), stored.bytes().size()));
    return stored;
}

void writeFile(const std::filesystem::path& file, const std::function<void(std::ostream&)>& fill) {
    errno = 0;
    std::ofstream stream(file, std::ios::binary);
    if (stream) {
        fill(stream);
        stream.close();
    }
    if (!stream) throw std::filesystem::filesystem_error("", file, {errno == 0 ? EIO : errno, std::generic_category()});
}

}  // namespace limn::io
