#pragma once

#include <string>

#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

struct ConvolutionCheck {
    std::string precision;     ///< What networks compute in on this device: float32, bfloat16 or float16.
    double relativeError = 0;  ///< Against plain loops in double precision.
    bool passed = false;
};
[[nodiscard]] ConvolutionCheck checkConvolution(const Device& device);

struct ConvolutionSpeed {
    int channels = 0, side = 0;  ///< Of the volume that was convolved, which is larger on a GPU.
    double gigaflops = 0;
};
[[nodiscard]] ConvolutionSpeed timeConvolution(const Device& device);

}  // namespace limn::learn
