#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/device/Gpu.h"

namespace limn::learn {

[[nodiscard]] std::string torchVersion();
[[nodiscard]] bool builtWithCuda();

/// Makes LibTorch keep the large CPU blocks that it frees. Handed back, they would be faulted in again at each pass.
void cacheCpuAllocations();

/// How many large blocks that cache has had to get from the system.
[[nodiscard]] std::size_t freshCpuBlocks();

/// See `peakBytesOf`. It sees only the blocks of that cache.
[[nodiscard]] std::uint64_t peakCpuBytesOf(const std::function<void()>& work);

/// From now on LibTorch, cuDNN and cuBLAS use only algorithms that give the same bits each time.
void useRepeatableAlgorithms();

/// For training: cuDNN may use any algorithm, unless `useRepeatableAlgorithms` has been called. If it `races` them,
/// each new shape costs seconds and, for that time, all the GPU's free memory.
void useFastestAlgorithms(bool races);

/// Whether networks compute in float16 here, whose gradients underflow unless the loss is scaled.
[[nodiscard]] bool needsLossScaling(const Device& device);

/// A moment in a device's work. On CUDA it is an event in the stream, so that taking it does not wait.
class Moment {
public:
    explicit Moment(const Device& device);
    /// Until the device has got this far. Any thread may wait.
    void wait() const;
    /// Waits likewise.
    [[nodiscard]] double secondsSince(const Moment& earlier) const;

private:
    friend Moment onCopyStream(const Device& device, const Moment& after, const std::function<void()>& copies);

    std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
    std::shared_ptr<Gpu::Event> event_;
};

/// See Gpu::onCopyStream. Returns the moment at which the copies are done. The CPU just makes them.
Moment onCopyStream(const Device& device, const Moment& after, const std::function<void()>& copies);

}  // namespace limn::learn
