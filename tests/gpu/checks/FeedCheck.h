#pragma once

#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

/// Cuts the same patches, with every artefact, from a case in each tier of the cache. Throws Error unless the tiers
/// agree to the bit, and the two devices within rounding.
void checkFeeding(const Device& device, const Device& reference);

}  // namespace limn::learn
