#include "engine/learn/runtime/device/Memory.h"

#include <ATen/ops/zeros.h>
#include <ATen/record_function.h>
#include <c10/util/Exception.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <format>
#include <limits>
#include <map>
#include <new>
#include <optional>
#include <string_view>

#include "engine/core/platform/CpuBudget.h"
#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/device/Gpu.h"
#include "engine/learn/runtime/device/Runtime.h"
#include "engine/learn/runtime/device/Torch.h"

namespace limn::learn {
namespace {

at::Tensor bytesAt(const Device& device, const void* data, std::size_t count) {
    return viewOf(device, data, {static_cast<std::int64_t>(count)}, at::kByte);
}

/// Pinned memory through which a thread's uploads pass. The host fills one stretch while the GPU reads another, and
/// waits only when it comes round again.
class UploadRing {
public:
    void upload(const Device& gpu, std::byte* to, const std::byte* from, std::size_t count) {
        if (!pinned_) pinned_ = allocatePinned(gpu, capacity);
        if (!pinned_) throw std::bad_alloc();
        const Moment unused(gpu);  // Work that was queued before may still read or write the destination.
        for (std::size_t done = 0; done < count; done += longest) {
            const std::size_t length = std::min(longest, count - done);
            if (filled_ + length > capacity) {
                copied_->wait();
                filled_ = 0;
            }
            std::byte* stretch = static_cast<std::byte*>(pinned_.get()) + filled_;
            std::memcpy(stretch, from + done, length);
            filled_ += length;
            copied_ = onCopyStream(gpu, unused, [&] { queueUpload(gpu, to + done, stretch, length); });
        }
    }

private:
    static constexpr std::size_t capacity = std::size_t{32} << 20, longest = capacity / 16;

    std::shared_ptr<void> pinned_;
    std::size_t filled_ = 0;
    std::optional<Moment> copied_;
};

// Only LibTorch's allocator throws a type of its own. CUDA and its libraries also take memory, for their code and
// their handles.
bool meansGpuIsFull(std::string_view message) {
    constexpr std::array signs{"CUDA error: out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED"};
    return std::ranges::any_of(signs, [&](const char* sign) { return message.find(sign) != std::string_view::npos; });
}

}  // namespace

std::uint64_t freeBytes(const Device& device) {
    if (device.isCuda()) return gpuAt(device.cudaIndex).freeBytes();
    const std::optional<MemoryBudget> memory = usableMemory();
    return memory ? memory->availableBytes : std::numeric_limits<std::uint32_t>::max();
}

std::uint64_t peakBytesOf(const Device& device, const std::function<void()>& work) {
    return device.isCuda() ? gpuAt(device.cudaIndex).peakBytesOf(work) : peakCpuBytesOf(work);
}

std::shared_ptr<void> allocatePinned(const Device& device, std::size_t count) {
    if (device.isCuda()) return gpuAt(device.cudaIndex).allocatePinned(count);
    return {std::malloc(count), [](void* held) { std::free(held); }};
}

void queueUpload(const Device& device, void* to, const void* pinned, std::size_t count) {
    if (device.isCuda())
        gpuAt(device.cudaIndex).queueUpload(to, pinned, count);
    else
        std::memcpy(to, pinned, count);
}

std::shared_ptr<void> allocateBytes(const Device& device, std::size_t count) {
    useOnThisThread(device);
    try {
        const auto tensor = std::make_shared<at::Tensor>(
            at::zeros({static_cast<std::int64_t>(count)}, at::TensorOptions(torchDevice(device)).dtype(at::kByte)));
        return {tensor, tensor->data_ptr()};
    } catch (const c10::OutOfMemoryError&) {
        throw OutOfMemory(std::format(
            "{} has no room for another {} MB. Close other programs that use it (--device cpu does without it).",
            device.name, count / 1'000'000 + 1));
    }
}

void copyBytes(const Device& device, void* to, const void* from, std::size_t count) {
    if (count == 0) return;
    if (device.isCuda())
        bytesAt(device, to, count).copy_(bytesAt(device, from, count));
    else
        std::memcpy(to, from, count);
}

void zeroBytes(const Device& device, void* to, std::size_t count) {
    if (count > 0) bytesAt(device, to, count).zero_();
}

// Whatever may wait for the device says so to LibTorch's observers, on the CPU too, where a test can count it.
void uploadBytes(const Device& device, void* to, const void* from, std::size_t count) {
    RECORD_USER_SCOPE("limn::waitForUpload");
    thread_local std::map<int, UploadRing> rings;
    if (count == 0) return;
    if (device.isCuda())
        rings[device.cudaIndex].upload(device, static_cast<std::byte*>(to), static_cast<const std::byte*>(from), count);
    else
        std::memcpy(to, from, count);
}

void downloadBytes(const Device& device, void* to, const void* from, std::size_t count) {
    RECORD_USER_SCOPE("limn::waitForDownload");
    if (count == 0) return;
    if (device.isCuda())
        gpuAt(device.cudaIndex).download(to, from, count);
    else
        std::memcpy(to, from, count);
}

bool fitsInMemory(const std::function<void()>& work) {
    const std::int64_t refusedBefore = refusalsOfAllGpus();
    try {
        work();
        return true;
    } catch (const OutOfMemory&) {
        return false;
    } catch (const c10::OutOfMemoryError&) {
        return false;
    } catch (const std::bad_alloc&) {
        return false;
    } catch (const Error&) {
        throw;
    } catch (const std::exception& failure) {
        // cuDNN finds no engine if none supports a convolution, but also if none had room to work in.
        const std::string_view message = failure.what();
        const bool noRoomForEngine =
            message.find("unable to find an engine") != std::string_view::npos && refusalsOfAllGpus() > refusedBefore;
        if (!meansGpuIsFull(message) && !noRoomForEngine) throw;
        return false;
    }
}

}  // namespace limn::learn
