#include "engine/learn/families/limn/starter/WindowPlacer.h"

#include <algorithm>
#include <cmath>

namespace limn::learn {
namespace {

// Points to spare around a structure, both sides together.
constexpr int roomAround = 10;

}  // namespace

double WindowPlacer::finestMm() const {
    const auto [least, most] = std::ranges::minmax(scan_.spacingMm);
    const auto across = std::ranges::max_element(scan_.spacingMm) - scan_.spacingMm.begin();
    return std::max(least / 2, scan_.size[across] == 1 ? 0 : most / 5);
}

double WindowPlacer::longestMm(const Box& voxels) const {
    return std::max({voxels.extent(0) * scan_.spacingMm[0], voxels.extent(1) * scan_.spacingMm[1],
                     voxels.extent(2) * scan_.spacingMm[2]});
}

Box WindowPlacer::voxelsOf(const Box& points, const SamplingGrid& window) const {
    Box voxels;
    for (int axis = 0; axis < 3; ++axis) {
        const auto edge = [&](int index) { return window.position(axis, index - 0.5) + 0.5; };
        voxels.begin[axis] = static_cast<int>(std::floor(edge(points.begin[axis])));
        voxels.end[axis] = static_cast<int>(std::ceil(edge(points.end[axis])));
    }
    return voxels.intersected(scan_.bounds());
}

double WindowPlacer::stepToHold(const Box& voxels, Size3 shape, int room) const {
    double step = finestMm();
    for (int axis = 0; axis < 3; ++axis)
        step = std::max(step, voxels.extent(axis) * scan_.spacingMm[axis] / std::max(shape[axis] - room, 1));
    return step;
}

SamplingGrid WindowPlacer::windowOn(const Box& voxels, double stepMm, Size3 size) const {
    stepMm = std::clamp(stepMm, finestMm(), stepToHold(scan_.bounds(), size, 4));
    SamplingGrid grid{size};
    for (int axis = 0; axis < 3; ++axis) {
        const double step = stepMm / scan_.spacingMm[axis], middle = (voxels.begin[axis] + voxels.end[axis] - 1) / 2.0;
        grid.step[axis] = std::abs(step - 1) < 0.06 ? 1 : step;
        // A window is of no use beyond the scan, so it slides back in.
        const double half = (size[axis] / 2.0 - 2) * grid.step[axis], last = scan_.size[axis] - 1;
        const double centre = 2 * half >= last ? last / 2 : std::clamp(middle, half, last - half);
        const double index = std::round((anchor_[axis] - centre) / grid.step[axis] + (size[axis] - 1) / 2.0);
        grid.origin[axis] = anchor_[axis] - index * grid.step[axis];
    }
    return grid;
}

SamplingGrid WindowPlacer::closestOn(const Box& voxels, std::int64_t points) const {
    // The network has learned from structures that fit its patch, and a small one gains nothing from a larger window.
    constexpr int least = 32, unit = 8;
    double step = finestMm();
    while (true) {
        Size3 size;
        for (int axis = 0; axis < 3; ++axis) {
            const int needed = static_cast<int>(voxels.extent(axis) * scan_.spacingMm[axis] / step) + roomAround;
            size[axis] = std::max(least, (needed + unit - 1) / unit * unit);
        }
        if (size.voxels() <= std::max<std::int64_t>(points, least * least * least)) return windowOn(voxels, step, size);
        step *= 1.05;
    }
}

SamplingGrid WindowPlacer::closestOn(const Box& voxels, const std::vector<Size3>& shapes) const {
    const auto stepFor = [&](Size3 shape) { return stepToHold(voxels, shape, roomAround); };
    const Size3 best = std::ranges::min(shapes, {}, stepFor);
    return windowOn(voxels, stepFor(best), best);
}

}  // namespace limn::learn
