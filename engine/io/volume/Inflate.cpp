#include "engine/io/volume/Inflate.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <optional>

#include "engine/io/file/ByteStream.h"
#include "engine/io/file/Parallel.h"

// A deflate stream copies from the 32 KB before it, so a part from its middle seems to need all that comes earlier.
// But it can be inflated twice, after two made-up windows. A byte that is the same both times is right already; for any
// other, the two values say which byte of the true window it copies. The first part needs one pass, and is nearly
// twice as long.
namespace limn::io {
namespace {

namespace fs = std::filesystem;
using Bytes = std::span<std::byte>;

constexpr std::size_t windowBytes = std::size_t{1} << MAX_WBITS;
/// The header of an uncompressed block that holds one window, and a last block that holds nothing.
constexpr std::array<std::uint8_t, 5> windowBlock{0, 0x00, 0x80, 0xff, 0x7f};
constexpr std::array<std::uint8_t, 2> lastBlock{3, 0};

/// Reads as much as `bytes` holds, or as the file has.
Bytes readAt(const fs::path& file, std::uint64_t offset, Bytes bytes) {
    return bytes.first(ByteReader(file, offset, false).read(bytes));
}

/// How many bytes came out, if the stream is sound and takes up all of `in`.
std::optional<std::size_t> inflateAll(decltype(&libdeflate_deflate_decompress_ex) decompress, Bytes in, Bytes out) {
    const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!inflater) throw std::bad_alloc();
    std::size_t used = 0, made = 0;
    const auto result = decompress(inflater.get(), in.data(), in.size(), out.data(), out.size(), &used, &made);
    return result == LIBDEFLATE_SUCCESS && used == in.size() ? std::optional(made) : std::nullopt;
}

/// Looks at pieces of a stream with zlib, which unlike libdeflate can stop anywhere.
class Probe {
public:
    Probe() {
        if (inflateInit(&z_) != Z_OK) throw std::bad_alloc();
    }
    Probe(const Probe&) = delete;
    Probe& operator=(const Probe&) = delete;
    ~Probe() { inflateEnd(&z_); }

    /// Of the gzip or zlib header; 0 if there is none.
    std::size_t headerLength(Bytes start) {
        constexpr int gzipOrZlib = 32, atABlock = 128;
        restart(start, MAX_WBITS + gzipOrZlib);
        return step(Z_BLOCK) && (z_.data_type & atABlock) != 0 ? z_.total_in : 0;
    }

    /// Noise can pass for a block's header, but does not go on to decode for long.
    bool startsWithBlock(Bytes bytes) {
        constexpr std::byte headerBits{7}, ownCodesAndNotLast{4};
        if ((bytes.front() & headerBits) != ownCodesAndNotLast) return false;
        restart(bytes, -MAX_WBITS);
        if (!step(Z_TREES)) return false;
        inflateSetDictionary(&z_, scrap_.data(), windowBytes);
        while (z_.avail_in > 0)
            if (!step(Z_NO_FLUSH)) return false;
        return true;
    }

private:
    void restart(Bytes in, int format) {
        inflateReset2(&z_, format);
        z_.next_in = reinterpret_cast<const Bytef*>(in.data());
        z_.avail_in = in.size();
    }
    bool step(int until) {
        z_.next_out = scrap_.data();
        z_.avail_out = scrap_.size();
        return inflate(&z_, until) == Z_OK;
    }

    z_stream z_{};
    std::vector<Bytef> scrap_ = std::vector<Bytef>(4 * windowBytes);
};

/// The next block that begins on a whole byte, as one in eight does. 0 if none is near.
std::uint64_t nextBlock(const fs::path& file, std::uint64_t from) {
    constexpr std::size_t farthest = 4 << 20, proof = 128 << 10;
    const Buffer buffer(farthest);
    const Bytes bytes = readAt(file, from, buffer.bytes());
    Probe probe;
    for (std::size_t at = 0; at + proof <= bytes.size(); ++at)
        if (probe.startsWithBlock(bytes.subspan(at, proof))) return from + at;
    return 0;
}

/// Whole blocks of a stream, made into a stream of their own.
class Part {
public:
    Part(const fs::path& file, std::uint64_t begin, std::uint64_t end, bool isLast)
        : buffer_(lead + (end - begin) + (isLast ? 0 : lastBlock.size())) {
        const Bytes own = buffer_.bytes().subspan(lead, end - begin);
        if (!isLast) std::memcpy(own.data() + own.size(), lastBlock.data(), lastBlock.size());
        std::ranges::fill(own.subspan(readAt(file, begin, own).size()), std::byte{});  // The file may have shrunk.
    }

    [[nodiscard]] std::optional<std::size_t> inflateAsFirst(Bytes out) const {
        return inflateAll(libdeflate_deflate_decompress_ex, buffer_.bytes().subspan(lead), out);
    }

    /// `out` begins with the made-up window. That of pass 0 holds the low byte of each place; pass 1 adds one more than
    /// the high byte to that.
    [[nodiscard]] std::optional<std::size_t> inflateAfterWindow(int pass, Bytes out) const {
        const Bytes in = buffer_.bytes();
        std::memcpy(in.data(), windowBlock.data(), windowBlock.size());
        for (std::size_t place = 0; place < windowBytes; ++place)
            in[windowBlock.size() + place] = static_cast<std::byte>(place + pass * (place / 256 + 1));
        return inflateAll(libdeflate_deflate_decompress_ex, in, out);
    }

private:
    static constexpr std::size_t lead = windowBlock.size() + windowBytes;
    Buffer buffer_;
};

/// Writes the true bytes of a part, from its two passes and the window that really comes before it.
void resolve(const std::byte* first, const std::byte* second, Bytes window, Bytes out, std::size_t threads) {
    std::vector<std::byte> meanings(256);
    for (std::size_t value = 0; value < 256; ++value) meanings[value] = static_cast<std::byte>(value);
    meanings.insert(meanings.end(), window.begin(), window.end());

    constexpr std::size_t share = 1 << 20, line = 64;
    const auto resolveShare = [&](std::size_t n) {
        const std::size_t begin = n * share, count = std::min(share, out.size() - begin);
        const std::byte *a = first + begin, *b = second + begin, *meaning = meanings.data();
        std::byte* to = out.data() + begin;
        for (std::size_t at = 0; at < count; at += line) {
            if (at + line <= count && std::memcmp(a + at, b + at, line) == 0) {
                std::memcpy(to + at, a + at, line);
                continue;
            }
            for (std::size_t k = at, end = std::min(at + line, count); k < end; ++k) {
                const auto low = static_cast<unsigned>(a[k]), high = (static_cast<unsigned>(b[k]) - low) & 0xff;
                to[k] = meaning[high << 8 | low];
            }
        }
    };
    inParallel((out.size() + share - 1) / share, resolveShare, threads);
}

std::uint64_t checksumOf(Bytes plain, bool gzip, std::size_t threads) {
    const auto share = [&](std::size_t n) {
        const std::size_t begin = plain.size() * n / threads;
        return plain.subspan(begin, plain.size() * (n + 1) / threads - begin);
    };
    std::vector<uLong> sums(threads);
    const auto sumShare = [&](std::size_t n) {
        const Bytes own = share(n);
        sums[n] = gzip ? libdeflate_crc32(0, own.data(), own.size()) : libdeflate_adler32(1, own.data(), own.size());
    };
    inParallel(threads, sumShare, threads);
    for (std::size_t n = 1; n < threads; ++n)
        sums[0] = (gzip ? crc32_combine : adler32_combine)(sums[0], sums[n], std::ssize(share(n)));
    return sums[0];
}

/// What a stream that holds `plain` must end with.
std::vector<std::byte> trailerFor(Bytes plain, bool gzip, std::size_t threads) {
    const std::uint64_t fields = checksumOf(plain, gzip, threads) | (gzip ? plain.size() << 32 : 0);
    std::vector<std::byte> trailer(gzip ? 8 : 4);
    std::memcpy(trailer.data(), &fields, trailer.size());
    if (!gzip) std::ranges::reverse(trailer);
    return trailer;
}

/// Where each part begins in the file, and where the last one ends.
std::vector<std::uint64_t> cutsBetween(const fs::path& file, std::uint64_t begin, std::uint64_t end,
                                       std::size_t threads) {
    std::vector<std::uint64_t> cuts(threads - 1);
    constexpr std::uint64_t later = 10, first = 18;  // Lengths that take the same time.
    const std::uint64_t unit = (end - begin) / (first + later * cuts.size());
    inParallel(
        cuts.size(), [&](std::size_t n) { cuts[n] = nextBlock(file, begin + unit * (first + later * n)); }, threads);
    std::erase(cuts, 0);
    cuts.insert(cuts.end(), {begin, end});
    std::ranges::sort(cuts);
    cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
    return cuts;
}

bool inflateParts(const fs::path& file, const std::vector<std::uint64_t>& cuts, Bytes plain) {
    const std::size_t parts = cuts.size() - 1;
    std::vector<Buffer> passes;
    for (std::size_t n = 1; n < parts; ++n) {
        const double share = static_cast<double>(cuts[n + 1] - cuts[n]) / static_cast<double>(cuts.back() - cuts[0]);
        const auto room = static_cast<std::size_t>(std::min(3 * share, 1.0) * static_cast<double>(plain.size()));
        for (int pass = 0; pass < 2; ++pass) passes.emplace_back(windowBytes + room);
    }
    std::vector<std::optional<std::size_t>> sizes(parts);
    const auto inflatePart = [&](std::size_t n) {
        const Part part(file, cuts[n], cuts[n + 1], n + 1 == parts);
        if (n == 0)
            sizes[n] = part.inflateAsFirst(plain);
        else if (part.inflateAfterWindow(0, passes[2 * n - 2].bytes()))
            sizes[n] = part.inflateAfterWindow(1, passes[2 * n - 1].bytes());
    };
    inParallel(parts, inflatePart, parts);

    std::size_t done = sizes[0].value_or(0);
    for (std::size_t n = 1; n < parts; ++n) {
        if (!sizes[n] || done < windowBytes || *sizes[n] - windowBytes > plain.size() - done) return false;
        const Bytes out = plain.subspan(done, *sizes[n] - windowBytes);
        resolve(passes[2 * n - 2].bytes().data() + windowBytes, passes[2 * n - 1].bytes().data() + windowBytes,
                plain.subspan(done - windowBytes, windowBytes), out, parts);
        done += out.size();
    }
    return done == plain.size();
}

/// Counts the files that are being inflated.
class Turn {
public:
    Turn() : isAlone_(running()++ == 0) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { --running(); }

    [[nodiscard]] bool isAlone() const { return isAlone_; }

private:
    static std::atomic<int>& running() {
        static std::atomic<int> count = 0;
        return count;
    }
    bool isAlone_;
};

}  // namespace

bool inflateInParts(const fs::path& file, std::uint64_t offset, Bytes plain, std::size_t threads) try {
    std::vector<std::byte> start(1 << 16);
    const std::size_t header = Probe().headerLength(readAt(file, offset, start));
    const bool gzip = startsLikeGzip(start);
    std::vector<std::byte> trailer(gzip ? 8 : 4);
    const std::uint64_t size = fs::file_size(file);
    if (header == 0 || size <= offset + header + trailer.size()) return false;
    const std::vector<std::uint64_t> cuts = cutsBetween(file, offset + header, size - trailer.size(), threads);
    readAt(file, cuts.back(), trailer);
    return cuts.size() > 2 && inflateParts(file, cuts, plain) && trailer == trailerFor(plain, gzip, threads);
} catch (const std::bad_alloc&) {
    return false;  // One part needs less.
}

bool inflateAtOnce(const fs::path& file, std::uint64_t offset, Bytes plain) {
    constexpr std::size_t leastForAThread = 4 << 20, mostThreads = 8, longestHeader = 1 << 16;
    ByteReader reader(file, offset, false);
    const std::uint64_t size = reader.capacity();
    if (size == 0 || size > 2 * plain.size() + longestHeader) return false;

    // Parts cost more work in all, which does not pay when the other cores have files of their own.
    const Turn turn;
    if (size >= 2 * leastForAThread && turn.isAlone())
        if (const std::size_t threads = std::min({readingThreads(), size / leastForAThread, mostThreads});
            threads > 1 && inflateInParts(file, offset, plain, threads))
            return true;

    const Buffer stored(size);
    const Bytes in = stored.bytes().first(reader.read(stored.bytes()));
    return inflateAll(startsLikeGzip(in) ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex, in, plain) ==
           plain.size();
}

}  // namespace limn::io
