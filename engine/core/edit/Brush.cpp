#include "engine/core/edit/Brush.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "engine/core/Error.h"

namespace limn {
namespace {

/// How far the brush reaches to either side along i, in each of its rows.
class Tip {
public:
    Tip(const Brush& brush, const Grid& grid) {
        // Files hold their spacing as floats: the allowance keeps 5 voxels of 0.8 mm within 4 mm, along any axis.
        const double squaredRadius = brush.radiusMm * brush.radiusMm * (1 + 1e-6);
        const auto steps = [&](int axis, double squaredMm) {
            if (brush.discAxis == axis) return 0;
            return static_cast<int>(std::min<double>(std::sqrt(squaredMm) / grid.spacingMm[axis], grid.size[axis]));
        };
        reach = {steps(0, squaredRadius), steps(1, squaredRadius), steps(2, squaredRadius)};
        halves.resize(reach[2] + 1);
        for (int dk = 0; dk <= reach[2]; ++dk)
            for (int dj = 0; dj <= reach[1]; ++dj) {
                const double y = dj * grid.spacingMm[1], z = dk * grid.spacingMm[2];
                if (const double left = squaredRadius - y * y - z * z; left >= 0) halves[dk].push_back(steps(0, left));
            }
    }

    std::array<int, 3> reach{};
    std::vector<std::vector<int>> halves;  ///< By the steps along k, and then along j.
};

/// Gathers stretches of a slice's rows in any order, and gives their union.
class SliceUnion {
public:
    explicit SliceUnion(const Box& box)
        : box_(box), ends_(static_cast<std::size_t>(box.extent(0)) * box.extent(1)), used_(box.extent(1)) {}

    void add(int j, int begin, int end) {
        int& furthest = ends_[box_.offsetOf({std::max(begin, box_.begin.i), j, box_.begin.k})];
        furthest = std::max(furthest, end);
        used_[j - box_.begin.j] = 1;
    }
    void moveTo(Spans& spans, int firstRow) {
        for (int j = box_.begin.j; j < box_.end.j; ++j) {
            if (std::exchange(used_[j - box_.begin.j], 0) == 0) continue;
            int* end = &ends_[box_.offsetOf({box_.begin.i, j, box_.begin.k})];
            for (int i = box_.begin.i; i < box_.end.i; ++i, ++end)
                if (*end != 0) append(spans, {firstRow + j, i, std::min(std::exchange(*end, 0), box_.end.i)});
        }
    }

private:
    Box box_;
    std::vector<int> ends_;  ///< Of the longest stretch that begins at each voxel.
    std::vector<int> used_;
};

}  // namespace

std::array<double, 3> reachMm(const Brush& brush, const Grid& grid) {
    std::array<double, 3> mm = grid.spacingMm;
    const Tip tip(brush, grid);
    for (int axis = 0; axis < 3; ++axis) mm[axis] *= tip.reach[axis];
    return mm;
}

Spans swept(const Spans& voxels, const Brush& brush, const Grid& grid) {
    if (std::isnan(brush.radiusMm) || brush.radiusMm < 0 || brush.radiusMm > Brush::largestRadiusMm)
        throw Error("The brush's radius must lie between 0 and " +
                    std::to_string(static_cast<int>(Brush::largestRadiusMm)) + " mm.");
    if (brush.discAxis && (*brush.discAxis < 0 || *brush.discAxis > 2)) throw Error("A disc's axis is 0, 1 or 2.");
    if (voxels.empty()) return {};

    const Tip shape(brush, grid);
    const Box box = boxOf(voxels, grid).grown(shape.reach).intersected(grid.bounds());
    const int rows = grid.size[1];
    SliceUnion slice(box);
    Spans covered;
    for (int k = box.begin.k; k < box.end.k; ++k) {
        auto span = std::ranges::lower_bound(voxels, (k - shape.reach[2]) * rows, {}, &Span::row);
        for (; span != voxels.end() && span->row < (k + shape.reach[2] + 1) * rows; ++span) {
            const auto [begin, j, from] = span->first(grid);
            const std::vector<int>& halves = shape.halves[std::abs(from - k)];
            const auto count = static_cast<int>(halves.size());
            for (int to = std::max(j - count + 1, 0); to < std::min(j + count, rows); ++to) {
                const int half = halves[std::abs(to - j)];
                slice.add(to, begin - half, span->end + half);
            }
        }
        slice.moveTo(covered, k * rows);
    }
    return covered;
}

}  // namespace limn
