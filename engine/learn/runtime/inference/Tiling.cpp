#include "engine/learn/runtime/inference/Tiling.h"

#include <format>

#include "engine/core/Error.h"

namespace limn::learn {
namespace {

std::vector<int> steppedStarts(int length, int window, double overlap) {
    if (length <= window) return {(length - window) / 2};
    const int step = std::max(1, static_cast<int>(window * (1 - overlap)));
    std::vector<int> starts;
    for (int start = 0; start < length - window; start += step) starts.push_back(start);
    starts.push_back(length - window);
    return starts;
}

}  // namespace

Tiling Tiling::stepped(Size3 volume, Size3 window, double overlap, Blend blend) {
    if (std::isnan(overlap) || overlap < 0 || overlap >= 1)
        throw Error(std::format("Windows cannot overlap by {}. Use a share from 0 to below 1.", overlap));
    Tiling tiling{window, {}, blend == Blend::Gaussian ? 0.125 : 0};
    for (int axis = 0; axis < 3; ++axis) tiling.starts[axis] = steppedStarts(volume[axis], window[axis], overlap);
    return tiling;
}

Tiling Tiling::spread(Size3 volume, Size3 window) {
    Tiling tiling = stepped(volume, window, 0.25, Blend::Gaussian);
    tiling.sigma = 0.25;
    for (std::vector<int>& along : tiling.starts) {
        const int gaps = static_cast<int>(along.size()) - 1;
        for (int index = 1; index < gaps; ++index) along[index] = index * along.back() / gaps;
    }
    return tiling;
}

Size3 Tiling::corner(std::int64_t index, int slowest) const {
    Size3 corner;
    for (const int axis : {0, 3 - slowest, slowest}) {
        corner[axis] = starts[axis][index % std::ssize(starts[axis])];
        index /= std::ssize(starts[axis]);
    }
    return corner;
}

std::vector<float> Tiling::profiles() const {
    std::vector<float> factors;
    for (int axis = 0; axis < 3; ++axis)
        for (int index = 0; index < window[axis]; ++index) {
            const double peak = peaksOnVoxel ? std::floor(window[axis] / 2.0) : (window[axis] - 1) / 2.0;
            const double away = sigma > 0 ? (index - peak) / (sigma * window[axis]) : 0;
            factors.push_back(static_cast<float>(std::exp(-away * away / 2)));
        }
    return factors;
}

}  // namespace limn::learn
