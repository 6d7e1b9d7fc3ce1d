#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "render/slice/SliceSteps.h"

namespace limn::render {

/// Reads a volume along a row of a slice, and calls `use(column, value)` where that lies in the volume.
template <class Value>
class RowSampler {
public:
    RowSampler(const Value* voxels, const Grid& grid)
        : voxels_(voxels), bounds_(grid.bounds()), stride_{1, grid.size[0], Fixed{grid.size[0]} * grid.size[1]} {}

    template <class Use>
    void nearest(const SliceSteps& steps, int row, Columns columns, const Use& use) const {
        const Triple last = fixed({bounds_.end.i - 0.5, bounds_.end.j - 0.5, bounds_.end.k - 0.5});
        const Fixed half = fixed({0.5, 0, 0})[0];
        walk(steps, row, columns, [&, stride = stride_, voxels = voxels_](int column, const Triple& at) {
            const auto along = [&](int axis) {
                return stride[axis] * (std::clamp<Fixed>(at[axis] + half, 0, last[axis]) >> fractionBits);
            };
            use(column, voxels[along(0) + along(1) + along(2)]);
        });
    }

    template <class Use>
    void linear(const SliceSteps& steps, int row, Columns columns, const Use& use) const {
        Triple last{}, toNext{};
        for (int axis = 0; axis < 3; ++axis)
            if (bounds_.end[axis] > 1) {
                last[axis] = (Fixed{bounds_.end[axis] - 1} << fractionBits) - 1;
                toNext[axis] = stride_[axis];
            }
        walk(steps, row, columns, [&, stride = stride_, voxels = voxels_](int column, const Triple& unbounded) {
            const auto bounded = [&](int axis) { return std::clamp<Fixed>(unbounded[axis], 0, last[axis]); };
            const Triple at{bounded(0), bounded(1), bounded(2)};
            const auto mixed = [&](float low, float high, int axis) {
                return low + static_cast<float>(static_cast<std::uint32_t>(at[axis])) * 0x1p-32F * (high - low);
            };
            const auto inRow = [&](const Value* first) { return mixed(*first, first[toNext[0]], 0); };
            const auto inSlice = [&](const Value* first) { return mixed(inRow(first), inRow(first + toNext[1]), 1); };
            const Value* corner = voxels + (at[0] >> fractionBits) + stride[1] * (at[1] >> fractionBits) +
                                  stride[2] * (at[2] >> fractionBits);
            use(column, mixed(inSlice(corner), inSlice(corner + toNext[2]), 2));
        });
    }

    /// For one of the scan's own slices.
    template <class Use>
    void copied(const SliceSteps& steps, int row, Columns columns, const Use& use) const {
        const auto offsetOf = [this](const Vector3& at) {
            return std::llround(at[0]) + stride_[1] * std::llround(at[1]) + stride_[2] * std::llround(at[2]);
        };
        const auto [first, end] = steps.within(bounds_, row, columns);
        const Fixed start = offsetOf(steps.startOf(row)), step = offsetOf(steps.right);
        for (int column = first; column < end; ++column) use(column, voxels_[start + column * step]);
    }

private:
    // A place in fixed point splits into its voxel and its fraction by a shift.
    using Fixed = std::int64_t;
    using Triple = std::array<Fixed, 3>;
    static constexpr int fractionBits = 32;
    static Triple fixed(const Vector3& at) {
        return {static_cast<Fixed>(at[0] * 0x1p32), static_cast<Fixed>(at[1] * 0x1p32),
                static_cast<Fixed>(at[2] * 0x1p32)};
    }

    template <class Visit>
    [[gnu::flatten]] void walk(const SliceSteps& steps, int row, Columns columns, const Visit& visit) const {
        const auto [first, end] = steps.within(bounds_, row, columns);
        const Triple right = fixed(steps.right);
        Triple at = fixed(plus(steps.startOf(row), steps.right, first));
        for (int column = first; column < end; ++column, at = {at[0] + right[0], at[1] + right[1], at[2] + right[2]})
            visit(column, at);
    }

    const Value* voxels_;
    Box bounds_;
    Triple stride_;
};

}  // namespace limn::render
