#pragma once

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/Clicks.h"
#include "engine/learn/runtime/network/Model.h"

namespace limn::learn {

/// One patch or window, in a device's memory.
struct SampleView {
    Size3 size;
    const float* image = nullptr;
    const std::uint8_t* mask = nullptr;  ///< Null for an empty one.
    const Click* clicks = nullptr;
    int clickCount = 0;
};

/// Turns a sample into the network's input channels. Training and inference both go through here.
class InputWriter {
public:
    InputWriter(Plan plan, Device device);

    void write(const SampleView& sample, float* inputs);

private:
    void stampGaussians(const SampleView& sample, float* guidance);
    float* tableOf(std::size_t count);

    Plan plan_;
    Device device_;
    DeviceArray<float> table_;
};

}  // namespace limn::learn
