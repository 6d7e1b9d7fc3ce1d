#pragma once

#include <array>
#include <stop_token>
#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/learn/runtime/kernels/Resample.h"

namespace limn::learn {

/// PyTorch's "area" resizing, with which DeepEdit squeezes a scan and enlarges its answer: of m points along an axis
/// of n, point i is the plain mean of those from floor(i n / m) up to ceil((i + 1) n / m).
[[nodiscard]] std::vector<Stretch> areaSpans(std::int64_t n, std::int64_t m);

/// A channel along the upright axes, resized that way. Values are clamped to `bounds` before they are averaged.
/// Once `stop` is requested, the result means nothing.
[[nodiscard]] std::vector<float> areaResized(const Image& image, int channel, Size3 size, std::array<float, 2> bounds,
                                             int threads, const std::stop_token& stop);

}  // namespace limn::learn
