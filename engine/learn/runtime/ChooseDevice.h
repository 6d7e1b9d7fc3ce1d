#pragma once

#include <string>

#include "engine/core/Error.h"
#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

/// A GPU that was asked for by name cannot be used.
class GpuUnavailable : public Error {
public:
    explicit GpuUnavailable(const std::string& problem) : Error(problem + " Try --device cpu."), problem_(problem) {}

    /// The message without its advice.
    [[nodiscard]] std::string problem() const { return problem_.what(); }

private:
    std::runtime_error problem_;  ///< Not a string, so that copying cannot throw.
};

/// `request` is auto, cpu, cuda or cuda:N. A GPU counts only if a real convolution runs on it.
[[nodiscard]] Device chooseDevice(const std::string& request, int threads);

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
