#pragma once

#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

/// Trains for an epoch in each tier of the cache, with repeatable algorithms, and validates with clicks.
/// Throws Error unless each learns its cases and all end with the same scores.
void checkTrainer(const Device& device);

}  // namespace limn::learn
