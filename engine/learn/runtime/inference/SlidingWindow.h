#pragma once

#include <functional>
#include <span>

#include "engine/core/Progress.h"
#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/inference/BatchTuner.h"
#include "engine/learn/runtime/inference/Tiling.h"
#include "engine/learn/runtime/kernels/Logits.h"
#include "engine/learn/runtime/kernels/Windows.h"

namespace limn::learn {

/// Windows for a network to answer. The pointers lead into the device's memory, window after window.
struct WindowBatch {
    std::span<const Size3> corners;
    Size3 size;
    const float* image;  ///< (window, channel, z, y, x)
    const std::uint8_t* mask;
    float* logits;  ///< To be filled: (window, class, z, y, x)
};

/// Any network, as the window loop sees it.
struct WindowNetwork {
    int classes = 2;
    Padding padding = Padding::Zero;
    /// After it has run out of memory, it is called again with fewer of the same windows.
    std::function<void(const WindowBatch&)> run;
};

/// The slab is in the device's memory, and lasts until the call returns.
using SlabSink = std::function<void(const Slab&)>;

/// Runs a network over a volume and blends its logits. They are handed on in order, as soon as no later window reaches
/// them, so the sums are only ever one window deep. Windows are added in the same order whatever the batch.
/// Throws OutOfMemory if not even one window fits.
void slideWindows(const Device& device, const VolumeView& volume, const Tiling& tiling, const WindowNetwork& network,
                  BatchTuner& tuner, const SlabSink& sink, const Progress& progress = {});

}  // namespace limn::learn
