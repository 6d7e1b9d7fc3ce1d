#pragma once

#include "engine/learn/runtime/model/Model.h"

namespace limn::learn {

/// Turns a sample into the network's input channels. Training and inference both go through here.
class InputWriter {
public:
    InputWriter(Plan plan, Device device);

    void write(const SampleView& sample, float* inputs);

private:
    Plan plan_;
    Device device_;
    DeviceArray<float> scratch_;
};

}  // namespace limn::learn
