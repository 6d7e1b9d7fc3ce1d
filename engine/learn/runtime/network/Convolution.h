#pragma once

#include <ATen/core/Tensor.h>

#include "engine/learn/runtime/network/Graph.h"

// 3D convolutions of channels-last tensors, padded so that the stride alone changes the size. A bias may be undefined.
// On the CPU they never leave oneDNN for LibTorch's own loops, as `conv3d` does, without a word, for a single small
// sample or a 1x1x1 kernel on one thread. It is then up to twenty times slower.
namespace limn::learn {

[[nodiscard]] at::Tensor convolve(const at::Tensor& input, const at::Tensor& weight, const at::Tensor& bias,
                                  Triple stride);
[[nodiscard]] at::Tensor convolveTransposed(const at::Tensor& input, const at::Tensor& weight, const at::Tensor& bias,
                                            Triple stride);

}  // namespace limn::learn
