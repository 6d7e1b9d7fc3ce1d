#pragma once

#include <algorithm>
#include <cmath>

#include "render/slice/SlicePlane.h"

namespace limn::render {

/// From `first` up to, but without, `end`.
struct Columns {
    int first = 0, end = 0;
};

/// Takes a slice's columns and rows to the file's voxels, whose centres are whole numbers.
struct SliceSteps {
    Vector3 origin, right, down;

    SliceSteps(const SlicePlane& plane, int slice)
        : origin(plane.exactVoxel(0, 0, slice)),
          right(plus(plane.exactVoxel(1, 0, slice), origin, -1)),
          down(plus(plane.exactVoxel(0, 1, slice), origin, -1)) {}

    [[nodiscard]] Vector3 startOf(int row) const { return plus(origin, down, row); }

    /// Those of a row's columns that lie in a box of voxels.
    [[nodiscard]] Columns within(const Box& box, int row, Columns columns) const {
        const Vector3 start = startOf(row);
        double first = columns.first, end = columns.end;
        for (int axis = 0; axis < 3; ++axis) {
            const double pace = std::abs(right[axis]) > 1e-9 ? right[axis] : 1e-9, corner = start[axis] + 0.5;
            const double a = (box.begin[axis] - corner) / pace, b = (box.end[axis] - corner) / pace;
            first = std::max(first, std::min(a, b));
            end = std::min(end, std::max(a, b));
        }
        return first < end ? Columns{static_cast<int>(std::ceil(first)), static_cast<int>(std::ceil(end))} : Columns{};
    }
};

}  // namespace limn::render
