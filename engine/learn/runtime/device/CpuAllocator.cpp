#include <c10/core/CPUAllocator.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <new>

#include "engine/core/platform/Pages.h"
#include "engine/learn/runtime/device/Runtime.h"

namespace limn::learn {
namespace {

// Each block starts with its size, in a header that keeps the data aligned for AVX-512.
constexpr std::size_t header = 64;
constexpr std::size_t smallestKept = std::size_t{64} << 10, mostKept = std::size_t{192} << 20;
// A block that has waited while this much was freed has the size of an earlier scan or network. It is some tens of
// passes.
constexpr std::size_t longestWait = std::size_t{8} << 30;

std::size_t sizeOf(const void* block) { return *static_cast<const std::size_t*>(block); }

// A block too large to keep is faulted in at each pass, which is much quicker in huge pages.
void* obtain(std::size_t size) {
    if (size < 16 * hugePageBytes) return std::aligned_alloc(header, size);
    const std::size_t whole = (size + hugePageBytes - 1) / hugePageBytes * hugePageBytes;
    void* block = std::aligned_alloc(hugePageBytes, whole);
    if (block != nullptr) preferHugePages(block, whole);
    return block;
}

std::atomic<std::size_t> heldBytes, peakBytes, freshBlocks;

class CachingAllocator final : public c10::Allocator {
public:
    // Never destroyed: tensors may be freed during exit.
    static CachingAllocator& instance() {
        static auto* const allocator = new CachingAllocator;
        return *allocator;
    }

    c10::DataPtr allocate(std::size_t bytes) override {
        // Eight sizes to each doubling, so that a block also serves requests of nearly its size.
        const std::size_t step = std::max(header, std::bit_floor(bytes) / 8);
        const std::size_t size = header + (bytes + step - 1) / step * step;
        void* block = size >= smallestKept ? takeKept(size) : nullptr;
        if (block == nullptr && size >= smallestKept) ++freshBlocks;
        if (block == nullptr) block = obtain(size);
        if (block == nullptr) throw std::bad_alloc();
        *static_cast<std::size_t*>(block) = size;
        if (const std::size_t held = heldBytes += size; held > peakBytes) peakBytes = held;
        void* data = static_cast<std::byte*>(block) + header;
        return {data, data, &release, c10::DeviceType::CPU};
    }
    [[nodiscard]] c10::DeleterFnPtr raw_deleter() const override { return &release; }
    void copy_data(void* to, const void* from, std::size_t count) const override { default_copy_data(to, from, count); }

private:
    static void release(void* data) {
        if (data != nullptr) instance().keep(static_cast<std::byte*>(data) - header);
    }

    // The newest block is the likeliest to be in the processor's cache still.
    void* takeKept(std::size_t size) {
        const std::scoped_lock lock(mutex_);
        const auto found = std::ranges::find(kept_, size, [](const Kept& kept) { return sizeOf(kept.block); });
        if (found == kept_.end()) return nullptr;
        void* block = found->block;
        kept_.erase(found);
        keptBytes_ -= size;
        return block;
    }

    void keep(void* block) {
        heldBytes -= sizeOf(block);
        if (sizeOf(block) < smallestKept) {
            std::free(block);
            return;
        }
        const std::scoped_lock lock(mutex_);
        keptBytes_ += sizeOf(block);
        freedBytes_ += sizeOf(block);
        kept_.push_front({block, freedBytes_});
        while (!kept_.empty() && (keptBytes_ > mostKept || freedBytes_ - kept_.back().freedBytes > longestWait)) {
            keptBytes_ -= sizeOf(kept_.back().block);
            std::free(kept_.back().block);
            kept_.pop_back();
        }
    }

    struct Kept {
        void* block;
        std::size_t freedBytes;  ///< Of all blocks, up to this one.
    };
    std::mutex mutex_;
    std::deque<Kept> kept_;  ///< Newest first.
    std::size_t keptBytes_ = 0, freedBytes_ = 0;
};

}  // namespace

void cacheCpuAllocations() { c10::SetCPUAllocator(&CachingAllocator::instance(), 1); }

std::size_t freshCpuBlocks() { return freshBlocks; }

std::uint64_t peakCpuBytesOf(const std::function<void()>& work) {
    const std::size_t before = peakBytes = heldBytes.load();
    work();
    return peakBytes - before;
}

}  // namespace limn::learn
