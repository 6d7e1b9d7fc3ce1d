#pragma once

#include <functional>
#include <vector>

#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn {

/// A batch of windows in a device's memory, as Network::predict takes and fills it.
struct WindowArrays {
    int windows;
    Size3 size;
    int inputs, outputs;  ///< Channels.
    const float* values;
    float* logits;
};

using WindowPass = std::function<void(const float* values, float* logits)>;

/// The mean of the logits of all these networks, over all the mirror images of the windows.
void averagePasses(const Device& device, const std::vector<WindowPass>& networks, const Mirroring& mirroring,
                   const WindowArrays& batch);

/// A layer of 1x1x1 convolutions, over values that lie channel after channel. `weights` are (output, input).
void applyHead(const Device& device, const float* weights, const float* bias, const WindowArrays& batch);

/// Copies one window of a volume in the device's memory, with zeros where it overhangs.
void cutWindow(const Device& device, const float* volume, int channels, Size3 size, Size3 corner, Size3 window,
               float* to);

}  // namespace limn::learn
