#include "engine/io/file/ByteStream.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "engine/core/Error.h"

namespace limn::io {
namespace {

constexpr std::size_t bufferBytes = 1 << 16;
constexpr std::uint64_t bestDeflateRatio = 1032;
constexpr std::uint8_t gzipFirstByte = 0x1f;

/// ISA-L takes even its input as writable.
std::uint8_t* forIsal(std::span<const std::byte> bytes) {
    return reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes.data()));
}

}  // namespace

struct ByteReader::Inflater : inflate_state {
    std::array<std::byte, bufferBytes> stored;
    bool damaged = false;
};

ByteReader::ByteReader(const std::filesystem::path& file, std::uint64_t offset, bool compressed)
    : file_(file), stream_(file, std::ios::binary) {
    std::error_code failure(stream_ ? 0 : errno, std::generic_category());
    const std::uint64_t size = failure ? 0 : std::filesystem::file_size(file, failure);
    if (failure) throw Error(file, "cannot be read: " + failure.message() + ".");
    offset = std::min(offset, size);
    stream_.seekg(static_cast<std::streamoff>(offset));
    capacity_ = (size - offset) * (compressed ? bestDeflateRatio : 1);
    if (!compressed) return;
    inflater_ = std::make_unique_for_overwrite<Inflater>();
    isal_inflate_init(inflater_.get());
    inflater_->next_in = forIsal(inflater_->stored);
    inflater_->crc_flag = stream_.peek() == gzipFirstByte ? ISAL_GZIP : ISAL_ZLIB;
}

ByteReader::~ByteReader() = default;

std::size_t ByteReader::readStored(std::span<std::byte> bytes) {
    stream_.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
    if (stream_.bad()) throw Error(file_, "cannot be read: " + std::generic_category().message(errno) + ".");
    return static_cast<std::size_t>(stream_.gcount());
}

// Before the buffer runs dry, since ISA-L must get a gzip header in one piece.
void ByteReader::refill() {
    Inflater& z = *inflater_;
    if (z.avail_in > bufferBytes / 2 || stream_.eof()) return;
    z.next_in = static_cast<std::uint8_t*>(std::memmove(z.stored.data(), z.next_in, z.avail_in));
    z.avail_in += readStored(std::span(z.stored).subspan(z.avail_in));
}

std::size_t ByteReader::read(std::span<std::byte> bytes) {
    if (!inflater_) return readStored(bytes);
    Inflater& z = *inflater_;
    z.next_out = forIsal(bytes);
    z.avail_out = bytes.size();
    while (z.avail_out > 0) {
        // ISA-L decodes ahead, and a header stays readable when the voxels after it are not.
        if (z.damaged)
            throw Error(file_, "is damaged: its compressed data does not decode or fails its checksum. Copy it again.");
        refill();
        if (z.block_state == ISAL_BLOCK_FINISH) {  // Parallel compressors write several gzip members in a row.
            if (z.crc_flag != ISAL_GZIP || z.avail_in == 0 || *z.next_in != gzipFirstByte) break;
            isal_inflate_reset(&z);
        }
        const std::pair before(z.avail_in, z.avail_out);
        z.damaged = isal_inflate(&z) != ISAL_DECOMP_OK;
        if (!z.damaged && z.block_state != ISAL_BLOCK_FINISH && before == std::pair(z.avail_in, z.avail_out))
            throw Error(file_, "is truncated: its compressed data ends early. Copy it again.");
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

struct ByteWriter::Deflater : isal_zstream {
    std::array<std::uint8_t, ISAL_DEF_LVL2_DEFAULT> tables;
    std::array<std::uint8_t, bufferBytes> stored;
};

ByteWriter::ByteWriter(std::ostream& stream, Compression compression) : stream_(stream) {
    if (compression == Compression::None) return;
    deflater_ = std::make_unique<Deflater>();
    isal_deflate_init(deflater_.get());
    deflater_->level = 2;
    deflater_->level_buf = deflater_->tables.data();
    deflater_->level_buf_size = deflater_->tables.size();
    deflater_->gzip_flag = compression == Compression::Gzip ? IGZIP_GZIP : IGZIP_ZLIB;
}

ByteWriter::~ByteWriter() = default;

void ByteWriter::write(std::span<const std::byte> bytes) {
    if (!deflater_) {
        stream_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
        return;
    }
    Deflater& z = *deflater_;
    z.next_in = forIsal(bytes);
    z.avail_in = bytes.size();
    while (z.end_of_stream != 0 ? z.internal_state.state != ZSTATE_END : z.avail_in > 0) {
        z.next_out = z.stored.data();
        z.avail_out = z.stored.size();
        if (isal_deflate(&z) != COMP_OK) throw Error("The data could not be compressed.");
        stream_.write(reinterpret_cast<const char*>(z.stored.data()), z.next_out - z.stored.data());
    }
}

void ByteWriter::finish() {
    if (!deflater_) return;
    deflater_->end_of_stream = 1;
    write(std::as_bytes(std::span(deflater_->stored)).first(0));
}

bool isGzipFile(const std::filesystem::path& file) {
    std::array<std::byte, 2> magic{};
    ByteReader(file, 0, false).read(magic);
    return magic == std::array{std::byte{gzipFirstByte}, std::byte{0x8b}};
}

bool inflateInto(std::span<std::byte> plain, std::span<std::uint8_t> zlib) {
    const auto z = std::make_unique<inflate_state>();
    isal_inflate_init(z.get());
    z->crc_flag = ISAL_ZLIB;
    z->next_in = zlib.data();
    z->avail_in = zlib.size();
    z->next_out = forIsal(plain);
    z->avail_out = plain.size();
    return isal_inflate_stateless(z.get()) == ISAL_DECOMP_OK && z->total_out == plain.size();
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
