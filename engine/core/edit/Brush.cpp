#include "engine/core/edit/Brush.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/geometry/IndexMap.h"
#include "engine/core/geometry/Orientation.h"

namespace limn {
namespace {

// Files hold their spacing as floats: the allowance keeps 5 voxels of 0.8 mm within 4 mm, along any axis.
constexpr double allowance = 1 + 1e-6;

/// The steps from a voxel that a shape covers.
struct Tip {
    struct Row {
        int dj, first, last;
    };
    std::array<int, 3> reach{};
    std::vector<std::vector<Row>> slices{};  ///< From -reach[2] on.
};

Tip tipOf(const Brush& brush, const Grid& grid) {
    const double squaredRadius = brush.radiusMm * brush.radiusMm * allowance;
    const auto steps = [&](int axis, double squaredMm) {
        if (brush.discAxis == axis) return 0;
        return static_cast<int>(std::min<double>(std::sqrt(squaredMm) / grid.spacingMm[axis], grid.size[axis]));
    };
    Tip tip{{steps(0, squaredRadius), steps(1, squaredRadius), steps(2, squaredRadius)}};
    for (int dk = -tip.reach[2]; dk <= tip.reach[2]; ++dk) {
        std::vector<Tip::Row>& rows = tip.slices.emplace_back();
        for (int dj = -tip.reach[1]; dj <= tip.reach[1]; ++dj) {
            const double y = dj * grid.spacingMm[1], z = dk * grid.spacingMm[2];
            if (const double left = squaredRadius - y * y - z * z; left >= 0)
                rows.push_back({dj, -steps(0, left), steps(0, left)});
        }
    }
    return tip;
}

Tip tipOf(Margins mm, const Grid& grid) {
    // In a tilted scan no neighbour lies exactly level, so a margin of nothing must still allow for half a voxel.
    const Orientation orientation(grid);
    for (int side = 0; side < 6; ++side)
        mm[side] = std::max(mm[side], 0.49 * orientation.uprightGrid().spacingMm[side / 2]);
    const auto covers = [&](VoxelIndex step) {
        double sum = 0;
        for (std::size_t row = 0; row < 3; ++row) {
            double along = 0;
            for (int axis = 0; axis < 3; ++axis)
                along += grid.direction[row * 3 + axis] * grid.spacingMm[axis] * step[axis];
            along /= mm[2 * row + (along > 0 ? 1 : 0)];
            sum += along * along;
        }
        return sum <= allowance;
    };
    Tip tip;
    const double furthest = std::ranges::max(mm) * allowance / std::abs(determinantOf(grid));
    for (int axis = 0; axis < 3; ++axis)
        tip.reach[axis] = static_cast<int>(std::min<double>(furthest / grid.spacingMm[axis], grid.size[axis]));
    for (int dk = -tip.reach[2]; dk <= tip.reach[2]; ++dk) {
        std::vector<Tip::Row>& rows = tip.slices.emplace_back();
        for (int dj = -tip.reach[1]; dj <= tip.reach[1]; ++dj) {
            int first = -tip.reach[0], last = tip.reach[0];
            while (first <= last && !covers({first, dj, dk})) ++first;
            while (first < last && !covers({last, dj, dk})) --last;
            if (first <= last) rows.push_back({dj, first, last});
        }
    }
    return tip;
}

/// Gathers stretches of a slice's rows in any order, and gives their union.
class SliceUnion {
public:
    explicit SliceUnion(const Box& box)
        : box_(box), ends_(static_cast<std::size_t>(box.extent(0)) * box.extent(1)), used_(box.extent(1)) {}

    void add(int j, int begin, int end) {
        if (end <= box_.begin.i || begin >= box_.end.i) return;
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

Spans sweep(const Spans& voxels, const Tip& tip, const Grid& grid) {
    if (voxels.empty()) return {};
    const Box box = boxOf(voxels, grid).grown(tip.reach).intersected(grid.bounds());
    const int rows = grid.size[1];
    SliceUnion slice(box);
    Spans covered;
    for (int k = box.begin.k; k < box.end.k; ++k) {
        for (const Span span : inRows(voxels, (k - tip.reach[2]) * rows, (k + tip.reach[2] + 1) * rows)) {
            const auto [begin, j, from] = span.first(grid);
            for (const Tip::Row& row : tip.slices[k - from + tip.reach[2]])
                if (j + row.dj >= 0 && j + row.dj < rows) slice.add(j + row.dj, begin + row.first, span.end + row.last);
        }
        slice.moveTo(covered, k * rows);
    }
    return covered;
}

}  // namespace

std::array<double, 3> reachMm(const Brush& brush, const Grid& grid) {
    std::array<double, 3> mm = grid.spacingMm;
    const Tip tip = tipOf(brush, grid);
    for (int axis = 0; axis < 3; ++axis) mm[axis] *= tip.reach[axis];
    return mm;
}

Spans swept(const Spans& voxels, const Brush& brush, const Grid& grid) {
    if (std::isnan(brush.radiusMm) || brush.radiusMm < 0 || brush.radiusMm > Brush::largestRadiusMm)
        throw Error("The brush's radius must lie between 0 and " +
                    std::to_string(static_cast<int>(Brush::largestRadiusMm)) + " mm.");
    if (brush.discAxis && (*brush.discAxis < 0 || *brush.discAxis > 2)) throw Error("A disc's axis is 0, 1 or 2.");
    return sweep(voxels, tipOf(brush, grid), grid);
}

Spans grown(const Spans& voxels, const Margins& mm, const Grid& grid) { return sweep(voxels, tipOf(mm, grid), grid); }

}  // namespace limn
