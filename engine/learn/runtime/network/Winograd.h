#pragma once

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// A 3x3x3 convolution with a stride of one, padded by one voxel, in float32 on a CPU with AVX2. Winograd's transform
/// of each plane saves up to three multiplications in four. Features are channels-last and weights are (out, tap, in).
/// No result depends on the number of threads.
struct Winograd {
    int samples, in, out;
    Size3 size;
    int threads = 1;

    /// Whether this processor can run it, and sooner than oneDNN. The rest may be called only if so.
    [[nodiscard]] bool suits() const;

    /// `bias` may be null.
    void forward(const float* input, const float* weights, const float* bias, float* output) const;
    void inputGradient(const float* slope, const float* weights, float* gradient) const;
    void weightGradient(const float* input, const float* slope, float* gradient) const;
};

}  // namespace limn::learn
