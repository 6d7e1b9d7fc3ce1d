#pragma once

#include <functional>
#include <vector>

namespace limn::io::registration {

using Parameters = std::vector<float>;

/// Steps are measured by the parameter that changes most.
struct AscentLimits {
    double longestStep, shortestStep;
    int iterations;
};

/// Climbs from all zeros to where the slope vanishes, by L-BFGS. It has no line search, and shortens its steps when
/// one overshoots: the information itself jumps whenever a sample leaves the overlap, while its slope hardly does.
[[nodiscard]] Parameters ascend(std::size_t count, const std::function<Parameters(const Parameters&)>& slopeAt,
                                AscentLimits limits);

}  // namespace limn::io::registration
