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

}  // namespace limn::learn
