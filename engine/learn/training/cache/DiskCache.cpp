#include "engine/learn/training/cache/DiskCache.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "engine/core/Digest.h"
#include "engine/core/Error.h"
#include "engine/core/platform/FileSystem.h"

namespace limn::learn {
namespace {

namespace fs = std::filesystem;

// An entry is a checksum and then the bytes. The folder may be any of the user's, so only this ending is ever removed.
using Checksum = std::uint64_t;
constexpr std::string_view ending = ".limn-cache";

Blob contentOf(const Blob& entry) { return {entry.bytes.subspan(sizeof(Checksum)), entry.owner}; }

struct Entry {
    fs::path file;
    fs::file_time_type used;
    std::uint64_t bytes;
};

std::vector<Entry> oldestFirst(const fs::path& folder) {
    std::vector<Entry> entries;
    std::error_code fault, gone;
    for (fs::directory_iterator at(folder, fault); !fault && at != fs::directory_iterator(); at.increment(fault)) {
        if (at->path().extension() != ending) continue;
        Entry entry{at->path(), at->last_write_time(gone), at->file_size(gone)};
        if (!gone) entries.push_back(std::move(entry));
    }
    std::ranges::sort(entries, {}, &Entry::used);
    return entries;
}

}  // namespace

DiskCache::DiskCache(fs::path folder, std::uint64_t limitBytes) : folder_(std::move(folder)), limit_(limitBytes) {
    if (!folder_.empty()) makeRoom(0);
}

fs::path DiskCache::fileOf(const std::string& key) const { return folder_ / (key + std::string(ending)); }

std::optional<Blob> DiskCache::find(const std::string& key) {
    const std::optional<Blob> entry = folder_.empty() ? std::nullopt : mapFile(fileOf(key));
    if (!entry || entry->bytes.size() < sizeof(Checksum)) return std::nullopt;
    const Checksum checksum = checksumOf(contentOf(*entry).bytes, key);
    if (std::memcmp(&checksum, entry->bytes.data(), sizeof checksum) != 0) return std::nullopt;
    std::error_code readOnly;
    fs::last_write_time(fileOf(key), fs::file_time_type::clock::now(), readOnly);
    inUse_.insert(fileOf(key));
    return contentOf(*entry);
}

std::optional<Blob> DiskCache::store(const std::string& key, std::span<const std::byte> bytes) {
    const std::uint64_t size = sizeof(Checksum) + bytes.size();
    if (size > room_ && (full_ || size > limit_ || !makeRoom(size))) return std::nullopt;
    Blob stored = write(key, bytes);
    room_ -= size;
    inUse_.insert(fileOf(key));
    return stored;
}

Blob DiskCache::lend(std::span<const std::byte> bytes) { return write({}, bytes); }

// Renamed into place but not synced: what a power cut spoils, the checksum finds.
Blob DiskCache::write(const std::string& key, std::span<const std::byte> bytes) try {
    if (folder_.empty()) throw Error("There is no folder for the disk cache.");
    fs::create_directories(folder_);
    const Checksum checksum = checksumOf(bytes, key);
    // Private, as befits a patient's scan.
    const fs::path temporary =
        writePrivateFile(folder_ / "writing-", std::string(ending), {std::as_bytes(std::span(&checksum, 1)), bytes});
    const std::optional<Blob> entry = mapFile(temporary);
    const std::error_code cause(errno, std::generic_category());
    std::error_code fault;
    if (entry && !key.empty()) fs::rename(temporary, fileOf(key), fault);
    if (!entry || key.empty() || fault) fs::remove(temporary, fault);
    if (!entry) throw fs::filesystem_error("", temporary, cause);
    return contentOf(*entry);
} catch (const fs::filesystem_error& failure) {
    throw Error(folder_, "cannot hold the disk cache: " + failure.code().message() + ".");
}

bool DiskCache::makeRoom(std::uint64_t bytes) {
    const std::vector<Entry> entries = oldestFirst(folder_);
    std::uint64_t used = 0;
    for (const Entry& entry : entries) used += entry.bytes;
    // A cache must not be what fills a disk.
    std::error_code fault;
    const fs::space_info space = fs::space(fs::exists(folder_, fault) ? folder_ : folder_.parent_path(), fault);
    const std::uint64_t limit = fault ? limit_ : std::min<std::uint64_t>(limit_, (used + space.available) / 2);

    // Once entries must go, a little more goes, so that the folder is not listed again for each new one.
    const std::uint64_t wanted = bytes > 0 && used + bytes > limit ? bytes + limit / 16 : bytes;
    for (const Entry& entry : entries)
        if (used + wanted > limit && !inUse_.contains(entry.file) && fs::remove(entry.file, fault)) used -= entry.bytes;
    room_ = limit - std::min(limit, used);
    full_ = room_ < bytes;
    return !full_;
}

}  // namespace limn::learn
