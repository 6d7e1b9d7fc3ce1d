#pragma once

#include <cstddef>
#include <span>

namespace limn {

/// Gives the system back those whole huge pages of this heap memory that hold only zeros. They still read as zeros,
/// and cost memory again once they are written.
void releaseZeroPages(std::span<std::byte> memory);

}  // namespace limn
