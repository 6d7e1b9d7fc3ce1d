#pragma once

#include <functional>

#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// Is given a run's first voxel, its length along x, and its class.
using RunSink = std::function<void(Size3 start, int length, std::uint8_t target)>;

/// Brings a block of classes back from the device as runs, without the background. That is never more than about a
/// byte for each voxel, and for organs a few thousandths of that.
void downloadRuns(const Device& device, const std::uint8_t* classes, Size3 size, const RunSink& sink);

}  // namespace limn::learn
