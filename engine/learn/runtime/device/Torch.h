#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

constexpr auto channelsLast = at::MemoryFormat::ChannelsLast3d;

[[nodiscard]] at::Device torchDevice(const Device& device);

/// What networks compute in: bfloat16 where the hardware has it, float16 on other tensor cores, or else float32.
[[nodiscard]] at::ScalarType computeType(const Device& device);

/// Applies the device's thread count and makes its GPU the current one. Both are kept for each calling thread.
void useOnThisThread(const Device& device);

/// A tensor over memory that is already on the device.
[[nodiscard]] inline at::Tensor viewOf(const Device& device, const void* data, at::IntArrayRef shape,
                                       at::ScalarType type = at::kFloat) {
    const at::Device place = torchDevice(device);
    return at::for_blob(const_cast<void*>(data), shape)
        .options(at::TensorOptions(place).dtype(type))
        .target_device(place)
        .make_tensor();
}

}  // namespace limn::learn
