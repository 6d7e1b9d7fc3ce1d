#pragma once

#include <vector>

#include "engine/learn/runtime/data/Random.h"

namespace limn::learn {

enum class Modality : std::uint8_t { Ct, Mr, Pet };

/// A Gaussian blur along one axis. The edges repeat, or `wrap` around.
void blurAlong(std::vector<float>& values, Size3 size, int axis, float sigma, bool wrap = false);

/// Does to a clean scene what a scanner would: blur, noise of about this deviation, thick slices, and for MR a bias
/// field.
void scan(std::vector<float>& values, Size3 size, Modality modality, float noise, Random& random);

}  // namespace limn::learn
