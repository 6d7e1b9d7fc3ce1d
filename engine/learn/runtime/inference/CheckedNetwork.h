#pragma once

#include <memory>

#include "engine/learn/runtime/network/Network.h"

namespace limn::learn {

/// A network for inference, in the quickest precision that gives its answers. Where its users know those in float32
/// (see PromptEncoding::Precision), a GPU tries both on the first window that holds a label,
/// and mixed precision is kept only if their labels agree.
class CheckedNetwork {
public:
    /// Of the voxels that either answer labels.
    static constexpr double mostDiffering = 0.01;

    CheckedNetwork(const Architecture& architecture, const Device& device);

    void setWeights(const float* weights);
    /// As Network::predict.
    void predict(const float* inputs, int samples, Size3 size, float* logits);
    /// Prepares each precision's convolutions for such inputs, and judges nothing by them.
    void warmUp(const float* inputs, Size3 size, float* logits);

private:
    void compare(const float* inputs, int samples, Size3 size, float* logits);

    Architecture architecture_;
    Device device_;
    std::unique_ptr<Network> mixed_, exact_;  ///< Both, until it is decided.
};

}  // namespace limn::learn
