#pragma once

#include "engine/learn/runtime/kernels/Kernel.h"

// The weights' gradient of a convolution on a CPU with AVX2 but no AVX-512. For channels-last tensors oneDNN has no
// code of its own there, and takes twice as long over a general matrix product. This serves where Winograd cannot,
// as with a stride.
namespace limn::learn {

/// 3x3x3, padded by one voxel.
struct CubeConvolution {
    int samples, in, out;
    Size3 from, to, stride;
};

[[nodiscard]] bool outrunsOneDnn(const CubeConvolution& shape);

/// Only where it does. `input` and `slope` are channels-last, and `gradient` is (out, tap, in).
void findWeightGradient(const CubeConvolution& shape, const float* input, const float* slope, float* gradient,
                        int threads);

}  // namespace limn::learn
