#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "engine/core/OutOfMemory.h"
#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

/// What this process can still get: on the GPU, or of the main memory that its cgroup allows.
[[nodiscard]] std::uint64_t freeBytes(const Device& device);

/// The most that LibTorch holds on the device at any moment of `work`, above what it held before.
[[nodiscard]] std::uint64_t peakBytesOf(const Device& device, const std::function<void()>& work);

/// Host memory that the device's kernels and copies can read without the host's help. Null if there is none left.
[[nodiscard]] std::shared_ptr<void> allocatePinned(const Device& device, std::size_t count);

/// From pinned memory, which must stay as it is until the device has got this far. The call returns at once.
void queueUpload(const Device& device, void* to, const void* pinned, std::size_t count);

/// Runs `work`, and returns false if the host or a device ran out of memory in it. Other failures pass through.
[[nodiscard]] bool fitsInMemory(const std::function<void()>& work);

}  // namespace limn::learn
