#include "render/slice/OverlapSlice.h"

#include <algorithm>
#include <limits>

namespace limn::render {
namespace {

/// Sets one label's bit.
struct BitMarker {
    OverlapSlice& slice;
    int columns;
    OverlapSlice::Bits bit;

    void mark(int row, int first, int end) const {
        OverlapSlice::Bits* bits = &slice.bits[static_cast<std::size_t>(row) * columns];
        for (int column = first; column < end; ++column) bits[column] |= bit;
        Columns& used = slice.used[row];
        used = {used.end == 0 ? first : std::min(used.first, first), std::max(used.end, end)};
    }
};

void markInOwnSlice(const Spans& voxels, const Box& box, const Grid& grid, const SliceSteps& steps, int axis,
                    const BitMarker& marker) {
    const auto at = static_cast<int>(steps.origin[axis]), height = grid.size[1];
    const auto markSpan = [&](Span span) {
        const VoxelIndex first = span.first(grid);
        const Vector3 from = plus({1.0 * first.i, 1.0 * first.j, 1.0 * first.k}, steps.origin, -1);
        const auto column = static_cast<int>(dot(from, steps.right)), row = static_cast<int>(dot(from, steps.down));
        if (steps.right[0] > 0) return marker.mark(row, column, column + span.length());
        if (steps.right[0] < 0) return marker.mark(row, column + 1 - span.length(), column + 1);
        for (int step = 0; step < span.length(); ++step)
            marker.mark(row + step * static_cast<int>(steps.down[0]), column, column + 1);
    };
    if (axis == 2) std::ranges::for_each(inRows(voxels, at * height, (at + 1) * height), markSpan);
    for (int k = box.begin.k; axis == 1 && k < box.end.k; ++k)
        std::ranges::for_each(inRows(voxels, k * height + at, k * height + at + 1), markSpan);
    if (axis != 0) return;
    for (const Span span : voxels)
        if (span.begin <= at && at < span.end) markSpan({span.row, at, at + 1});
}

void markInObliqueSlice(const Spans& voxels, const Box& box, const Grid& grid, const SliceSteps& steps,
                        const BitMarker& marker) {
    const int firstRow = box.begin.k * grid.size[1];
    std::vector<const Span*> startOfRow(static_cast<std::size_t>(box.extent(2)) * grid.size[1], nullptr);
    for (std::size_t n = voxels.size(); n-- > 0;) startOfRow[voxels[n].row - firstRow] = &voxels[n];
    const auto holds = [&](const Vector3& beyondCorner) {
        const VoxelIndex voxel{static_cast<int>(beyondCorner[0]), static_cast<int>(beyondCorner[1]),
                               static_cast<int>(beyondCorner[2])};
        if (!box.contains(voxel)) return false;
        const int row = Span::of(voxel, grid).row;
        for (const Span* span = startOfRow[row - firstRow];
             span != nullptr && span <= &voxels.back() && span->row == row; ++span)
            if (voxel.i < span->end) return voxel.i >= span->begin;
        return false;
    };
    for (int row = 0; row < std::ssize(marker.slice.used); ++row) {
        const Vector3 start = plus(steps.startOf(row), {0.5, 0.5, 0.5});
        const auto [first, last] = steps.within(box, row, {0, marker.columns});
        for (int column = first; column < last; ++column) {
            const int begin = column;
            while (column < last && holds(plus(start, steps.right, column))) ++column;
            if (column > begin) marker.mark(row, begin, column);
        }
    }
}

}  // namespace

void sliceOverlapping(const LayeredMask& mask, const Palette& palette, const SlicePlane& plane, int slice,
                      std::vector<OverlapSlice>& into) {
    std::vector<std::pair<LabelValue, Box>> shown;
    for (const auto& [label, voxels] : mask.overlapping())
        if (const Box box = mask.extents().box(label); palette.shows(label) && !box.empty() && plane.cuts(box, slice))
            shown.emplace_back(label, box);
    std::ranges::stable_sort(shown, {}, [&](const auto& one) { return mask.extents().voxelCount(one.first); });

    constexpr std::size_t together = std::numeric_limits<OverlapSlice::Bits>::digits;
    into.resize((shown.size() + together - 1) / together);
    for (OverlapSlice& pass : into) {
        pass.labels.clear();
        pass.bits.assign(static_cast<std::size_t>(plane.columns()) * plane.rows(), 0);
        pass.used.assign(plane.rows(), {});
    }
    const SliceSteps steps(plane, slice);
    for (std::size_t n = 0; n < shown.size(); ++n) {
        const auto& [label, box] = shown[n];
        const BitMarker marker{into[into.size() - 1 - n / together], plane.columns(), 1U << n % together};
        marker.slice.labels.push_back(label);
        if (plane.isOblique())
            markInObliqueSlice(mask.overlapping().at(label), box, mask.grid(), steps, marker);
        else
            markInOwnSlice(mask.overlapping().at(label), box, mask.grid(), steps, plane.fileAxis(), marker);
    }
}

}  // namespace limn::render
