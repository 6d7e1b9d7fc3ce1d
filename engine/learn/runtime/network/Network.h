#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/kernels/Kernel.h"
#include "engine/learn/runtime/network/Architecture.h"

namespace limn::learn {

/// Runs an Architecture with LibTorch. Every pointer leads to float32 values in the device's memory. Inputs and logits
/// are (sample, channel, z, y, x) along the upright axes, in multiples of the architecture's granule.
class Network {
public:
    enum class Precision : bool { Mixed, Float32 };
    /// Told which stretch of the flat gradient has just been written, or queued to be.
    using Finished = std::function<void(std::int64_t first, std::int64_t count)>;

    Network(const Architecture& architecture, const Device& device, Precision precision = Precision::Mixed);
    ~Network();

    void setWeights(const float* weights);
    void predict(const float* inputs, int samples, Size3 size, float* logits);
    /// As `predict`, but keeps what the next `backward` needs.
    void forward(const float* inputs, int samples, Size3 size, float* logits);
    void backward(const float* logitGradient, float* weightGradient, const Finished& finished = {});

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace limn::learn
