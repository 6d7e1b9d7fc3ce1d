#pragma once

#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

/// Throws Error unless each kind of network gives the reference's logits and gradient in float32, where TF32 would
/// show, and repeats its own logits to the bit on another thread, whose current GPU is not yet this one.
void checkInference(const Device& device, const Device& reference);

/// Fills a GPU. Throws Error unless a pass then fails for want of memory, and works again once there is some.
void checkRecoveryFromFullMemory(const Device& gpu);

}  // namespace limn::learn
