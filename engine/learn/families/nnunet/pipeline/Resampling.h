#pragma once

#include <optional>
#include <vector>

#include "engine/learn/families/nnunet/pipeline/Pipeline.h"
#include "engine/learn/runtime/kernels/Resample.h"

namespace limn::learn::nnunet {

/// One channel, with x fastest.
struct Volume {
    Size3 size;
    std::vector<float> values;
};

/// Where each of `to` samples lies among `from`, if both span the same stretch, or have their ends in common.
[[nodiscard]] std::vector<double> centredPositions(int from, int to);
[[nodiscard]] std::vector<double> cornerPositions(int from, int to);
/// For a spline of order 0 or 1. Beyond its ends, a row repeats them.
[[nodiscard]] std::vector<Neighbours> neighboursAt(const std::vector<double>& positions, int from, int order);

[[nodiscard]] Volume resampledAlong(const Volume& volume, int axis, const std::vector<double>& positions, int order,
                                    int threads);

/// The axis across slices that are so thick that it is resampled by itself, if any.
[[nodiscard]] std::optional<int> separateAxis(const Resampling& how, const std::array<double, 3>& fromMm,
                                              const std::array<double, 3>& toMm);

/// As nnU-Net does it. No value goes beyond those of the volume or, with a separate axis, of its slice.
[[nodiscard]] Volume resampled(Volume volume, Size3 to, const Resampling& how, std::optional<int> separate,
                               int threads);

}  // namespace limn::learn::nnunet
