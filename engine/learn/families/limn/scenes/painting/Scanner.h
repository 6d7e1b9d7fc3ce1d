#pragma once

#include <cstdint>
#include <vector>

#include "engine/learn/runtime/data/Random.h"

namespace limn::learn {

enum class Modality : std::uint8_t { Ct, Mr, Pet };

/// How the planes of a painted volume become slices.
struct Slicing {
    int axis = 2;
    int planes = 1;    ///< In each slice. It is odd, so that the middle one can give the truth.
    Vec3 spacingMm{};  ///< Of the scan.
};

/// A Gaussian blur along one axis. The edges repeat, or `wrap` around.
void blurAlong(std::vector<float>& values, Size3 size, int axis, float sigma, bool wrap = false);

/// Does to clean slices what a scanner would: blur, grainy noise of about this deviation, and for MR a bias field.
void acquire(std::vector<float>& values, Size3 size, int sliceAxis, Modality modality, float noise, Random& random);

/// Averages each `count` planes across an axis into one slice. `size` is that of the result.
[[nodiscard]] std::vector<float> averagedSlices(const std::vector<float>& values, Size3 size, int axis, int count);

}  // namespace limn::learn
