#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

/// Zeroed memory from LibTorch's allocator. Throws Error if the device has no room.
[[nodiscard]] std::shared_ptr<void> allocateBytes(const Device& device, std::size_t count);
/// Within a device. Queued on CUDA, like a kernel.
void copyBytes(const Device& device, void* to, const void* from, std::size_t count);
void zeroBytes(const Device& device, void* to, std::size_t count);
/// Between host and device. These may wait for the device, so they have no place in a training step.
void uploadBytes(const Device& device, void* to, const void* from, std::size_t count);
void downloadBytes(const Device& device, void* to, const void* from, std::size_t count);

/// An array in a device's memory. It is a tensor underneath, but its users need not compile LibTorch's headers.
template <class T>
class DeviceArray {
public:
    DeviceArray() = default;
    DeviceArray(const Device& device, std::size_t count)
        : device_(device), memory_(allocateBytes(device, count * sizeof(T))), count_(count) {}
    DeviceArray(const Device& device, const std::vector<T>& values) : DeviceArray(device, values.size()) {
        upload(values);
    }
    DeviceArray(DeviceArray&&) noexcept = default;
    DeviceArray& operator=(DeviceArray&&) noexcept = default;

    [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
    [[nodiscard]] std::size_t size() const { return count_; }

    /// For scratch space. Its values are lost if it has to grow.
    void growTo(const Device& device, std::size_t count) {
        if (count <= count_) return;
        *this = {};
        *this = {device, count};
    }
    void zero() { zeroBytes(device_, data(), count_ * sizeof(T)); }
    void upload(const std::vector<T>& values) {
        uploadBytes(device_, data(), values.data(), values.size() * sizeof(T));
    }
    [[nodiscard]] std::vector<T> download() const {
        std::vector<T> values(count_);
        downloadBytes(device_, values.data(), data(), count_ * sizeof(T));
        return values;
    }

private:
    Device device_;
    std::shared_ptr<void> memory_;
    std::size_t count_ = 0;
};

}  // namespace limn::learn
