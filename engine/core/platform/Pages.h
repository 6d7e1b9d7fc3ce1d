#pragma once

#include <cstddef>
#include <span>

// Advice for large blocks of memory. It applies to the whole huge pages that lie inside one.
namespace limn {

inline constexpr std::size_t hugePageBytes = std::size_t{2} << 20;

/// Faulting a volume in by ordinary pages takes longer than decoding it.
void preferHugePages(void* memory, std::size_t bytes);

/// Gives the system back those whole huge pages of this heap memory that hold only zeros. They still read as zeros,
/// and cost memory again once they are written.
void releaseZeroPages(std::span<std::byte> memory);

}  // namespace limn
