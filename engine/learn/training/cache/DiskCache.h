#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "engine/core/platform/Pages.h"

namespace limn::learn {

/// A folder of entries that can be made again. Any number of processes may share it, and anyone may empty it.
class DiskCache {
public:
    /// With an empty path nothing is found, and nothing can be stored.
    DiskCache(std::filesystem::path folder, std::uint64_t limitBytes);

    /// Mapped. A damaged entry is not found.
    [[nodiscard]] std::optional<Blob> find(const std::string& key);
    /// Keeps the bytes for later runs, in place of the entries unused for longest, but never of those that this run
    /// uses. Returns them mapped, or nothing if that leaves no room. Throws Error if they cannot be written.
    std::optional<Blob> store(const std::string& key, std::span<const std::byte> bytes);
    /// Mapped from a file with no name, which is gone when the mapping is. Throws Error likewise.
    [[nodiscard]] Blob lend(std::span<const std::byte> bytes);

private:
    [[nodiscard]] std::filesystem::path fileOf(const std::string& key) const;
    Blob write(const std::string& key, std::span<const std::byte> bytes);
    bool makeRoom(std::uint64_t bytes);

    std::filesystem::path folder_;
    std::uint64_t limit_, room_ = 0;  ///< The room is what may still be written before the folder is looked at again.
    bool full_ = false;
    std::set<std::filesystem::path> inUse_;
};

}  // namespace limn::learn
