#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace limn {

/// Interpolates at one place among the voxels of a volume. Beyond its edge, the edge's values carry on.
class Trilinear {
public:
    Trilinear(const std::array<int, 3>& size, const std::array<double, 3>& at) {
        std::ptrdiff_t stride = 1;
        for (int axis = 0; axis < 3; stride *= size[axis++]) {
            const int last = size[axis] - 1;
            inside_ = inside_ && at[axis] >= -0.5 && at[axis] <= last + 0.5;
            const double within = std::clamp<double>(at[axis], 0, last);
            const auto below = static_cast<int>(within);
            first_ += below * stride;
            share_[axis] = static_cast<float>(within - below);
            next_[axis] = below < last && at[axis] >= 0 ? stride : 0;
        }
    }

    [[nodiscard]] bool inside() const { return inside_; }

    template <class Value>
    [[nodiscard]] float of(const Value* values) const {
        return mix(plane(values + first_), plane(values + first_ + next_[2]), 2);
    }
    /// The derivative of `of` along each axis, per voxel.
    [[nodiscard]] std::array<double, 3> slopeOf(const float* values) const {
        const float *near = values + first_, *far = near + next_[2];
        const auto alongI = [&](const float* at) {
            return mix(at[next_[0]] - at[0], at[next_[1] + next_[0]] - at[next_[1]], 1);
        };
        const auto alongJ = [&](const float* at) { return row(at + next_[1]) - row(at); };
        return {mix(alongI(near), alongI(far), 2), mix(alongJ(near), alongJ(far), 2), plane(far) - plane(near)};
    }

private:
    [[nodiscard]] float mix(float a, float b, int axis) const { return a + (b - a) * share_[axis]; }
    [[nodiscard]] float row(const auto* at) const { return mix(at[0], at[next_[0]], 0); }
    [[nodiscard]] float plane(const auto* at) const { return mix(row(at), row(at + next_[1]), 1); }

    std::ptrdiff_t first_ = 0;
    std::array<std::ptrdiff_t, 3> next_{};
    std::array<float, 3> share_{};
    bool inside_ = true;
};

}  // namespace limn
