#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

namespace limn {

// Advice for large blocks of memory. It applies to the whole huge pages that lie inside one.
inline constexpr std::size_t hugePageBytes = std::size_t{2} << 20;

/// Faulting a volume in by ordinary pages takes longer than decoding it.
void preferHugePages(void* memory, std::size_t bytes);

/// Gives the system back those whole huge pages of this heap memory that hold only zeros. They still read as zeros,
/// and cost memory again once they are written.
void releaseZeroPages(std::span<std::byte> memory);

/// Gives the system back the free pages between the heap's live blocks, which the C library would keep for good.
void releaseFreeHeap();

/// Bytes, and what keeps them in memory.
struct Blob {
    std::span<const std::byte> bytes;
    std::shared_ptr<const void> owner;
};

/// Read-only. It holds no descriptor, and outlives the file's name. Nothing if the file is missing or empty.
[[nodiscard]] std::optional<Blob> mapFile(const std::filesystem::path& file);

// For a part of a mapped file, and no other memory.
/// Starts reading it from the disk, and returns.
void requestPages(const void* first, std::size_t count);
/// Takes it out of this process's resident memory. The system may keep it for as long as it has room to spare.
void releasePages(const void* first, std::size_t count);

}  // namespace limn
