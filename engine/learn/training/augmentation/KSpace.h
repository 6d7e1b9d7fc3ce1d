#pragma once

#include "engine/learn/training/augmentation/PatchSource.h"

namespace limn::learn {

/// Gives `image` the first lines of its centred spectrum from one moved copy and the last from another, and keeps the
/// real part. The centre stays its own, so the labels still fit. `moved` holds the two copies, and is used up.
void mixInKSpace(const Device& device, const Motion& motion, Size3 size, int channels, float* moved, float* image);

}  // namespace limn::learn
