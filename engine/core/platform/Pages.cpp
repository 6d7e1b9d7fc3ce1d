#include "engine/core/platform/Pages.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <memory>

#include "engine/core/platform/Descriptor.h"

namespace limn {
namespace {

void advise(const void* first, std::size_t count, int advice) {
    static const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
    const std::size_t intoPage = reinterpret_cast<std::uintptr_t>(first) % page;
    ::madvise(static_cast<std::byte*>(const_cast<void*>(first)) - intoPage, count + intoPage, advice);
}

}  // namespace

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

void releaseFreeHeap() { ::malloc_trim(0); }

std::optional<Blob> mapFile(const std::filesystem::path& file) {
    const Descriptor opened = Descriptor::toRead(file);
    if (!opened) return std::nullopt;
    const auto size = static_cast<std::size_t>(::lseek(opened.number(), 0, SEEK_END));
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, opened.number(), 0);
    if (start == MAP_FAILED) return std::nullopt;
    return Blob{{static_cast<const std::byte*>(start), size}, {start, [size](void* at) { ::munmap(at, size); }}};
}

void requestPages(const void* first, std::size_t count) { advise(first, count, MADV_WILLNEED); }

void releasePages(const void* first, std::size_t count) { advise(first, count, MADV_DONTNEED); }

}  // namespace limn
