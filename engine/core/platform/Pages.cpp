#include "engine/core/platform/Pages.h"

#include <sys/mman.h>

#include <cstring>
#include <memory>

namespace limn {

void preferHugePages(void* memory, std::size_t bytes) {
    if (std::align(hugePageBytes, hugePageBytes, memory, bytes) != nullptr)
        ::madvise(memory, bytes / hugePageBytes * hugePageBytes, MADV_HUGEPAGE);
}

void releaseZeroPages(std::span<std::byte> memory) {
    void* first = memory.data();
    std::size_t left = memory.size();
    if (std::align(hugePageBytes, hugePageBytes, first, left) == nullptr) return;
    for (auto* page = static_cast<std::byte*>(first); left >= hugePageBytes;
         page += hugePageBytes, left -= hugePageBytes)
        if (page[0] == std::byte{0} && std::memcmp(page, page + 1, hugePageBytes - 1) == 0)
            ::madvise(page, hugePageBytes, MADV_DONTNEED);
}

}  // namespace limn
