#include "engine/learn/families/limn/WindowPlacer.h"

#include <algorithm>
#include <cmath>

namespace limn::learn {

double WindowPlacer::finestMm() const {
    const auto [least, most] = std::ranges::minmax(scan_.spacingMm);
    const auto across = std::ranges::max_element(scan_.spacingMm) - scan_.spacingMm.begin();
    return scan_.size[across] == 1 ? least : std::max(least, most / 4);
}

double WindowPlacer::longestMm(const Box& voxels) const {
    return std::max({voxels.extent(0) * scan_.spacingMm[0], voxels.extent(1) * scan_.spacingMm[1],
                     voxels.extent(2) * scan_.spacingMm[2]});
}

Box WindowPlacer::voxelsOf(const PredictedChange& change) const {
    Box voxels;
    for (int axis = 0; axis < 3; ++axis) {
        const auto edge = [&](int index) { return change.grid().position(axis, index - 0.5) + 0.5; };
        voxels.begin[axis] = static_cast<int>(std::floor(edge(change.box().begin[axis])));
        voxels.end[axis] = static_cast<int>(std::ceil(edge(change.box().end[axis])));
    }
    return voxels.intersected(scan_.bounds());
}

SamplingGrid WindowPlacer::windowOn(const Box& voxels, double stepMm, Size3 size) const {
    SamplingGrid grid{size};
    for (int axis = 0; axis < 3; ++axis) {
        const double step = stepMm / scan_.spacingMm[axis], middle = (voxels.begin[axis] + voxels.end[axis] - 1) / 2.0;
        grid.step[axis] = std::abs(step - 1) < 0.03 ? 1 : step;
        // A window is of no use beyond the scan, so it slides back in.
        const double half = size[axis] / 2.0 * grid.step[axis] - 2, last = scan_.size[axis] - 1;
        const double centre = 2 * half >= last ? last / 2 : std::clamp(middle, half, last - half);
        const double index = std::round((anchor_[axis] - centre) / grid.step[axis] + size[axis] / 2.0);
        grid.origin[axis] = anchor_[axis] - std::clamp(index, 1.0, size[axis] - 2.0) * grid.step[axis];
    }
    return grid;
}

SamplingGrid WindowPlacer::closestOn(const Box& voxels, std::int64_t points) const {
    double step = finestMm();
    while (true) {
        Size3 size;
        for (int axis = 0; axis < 3; ++axis)
            size[axis] =
                std::max(32, static_cast<int>(voxels.extent(axis) * scan_.spacingMm[axis] / step + 15) / 8 * 8);
        if (size.voxels() <= std::max<std::int64_t>(points, 32 * 32 * 32)) return windowOn(voxels, step, size);
        step *= 1.05;
    }
}

SamplingGrid WindowPlacer::closestOn(const Box& voxels, const std::vector<Size3>& shapes) const {
    constexpr int room = 12;
    const auto stepFor = [&](Size3 shape) {
        double step = finestMm();
        for (int axis = 0; axis < 3; ++axis)
            step = std::max(step, voxels.extent(axis) * scan_.spacingMm[axis] / std::max(shape[axis] - room, 1));
        return step;
    };
    const Size3 best = std::ranges::min(shapes, {}, stepFor);
    return windowOn(voxels, stepFor(best), best);
}

}  // namespace limn::learn
