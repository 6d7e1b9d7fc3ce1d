#pragma once

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// One plane of a raster sweep of the generalised geodesic distance: each voxel may be reached from its nine
/// neighbours in the plane before. A step costs (1 - lambda) times its length plus lambda times the change of
/// intensity.
struct GeodesicStep {
    const float* image;
    float* distance;
    Size3 size;
    int channels;
    Vec3 spacing;
    float lambda;
    int axis = 2;  ///< 1 or 2. A sweep along x runs on a transposed copy, so that rows stay contiguous.
    int plane = 0, previous = 0;

    [[nodiscard]] int rows() const { return size[3 - axis]; }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const auto startOf = [&](int along, int across) {
            return axis == 1 ? size.offset(0, along, across) : size.offset(0, across, along);
        };
        const std::int64_t here = startOf(plane, row);
        float* __restrict out = distance + here;
        for (int side = -1; side <= 1; ++side) {
            if (row + side < 0 || row + side >= size[3 - axis]) continue;
            const std::int64_t there = startOf(previous, row + side);
            const float* __restrict reached = distance + there;
            for (int shift = -1; shift <= 1; ++shift) {
                const Vec3 step{spacing.x * static_cast<float>(shift), spacing[3 - axis] * static_cast<float>(side),
                                spacing[axis]};
                const float cost = (1 - lambda) * step.length();
                const int begin = lanes.first() + (shift < 0 && lanes.first() == 0 ? Lanes::count : 0);
                const int end = shift > 0 ? size.x - 1 : size.x;
                if (channels == 1) {
                    for (int x = begin; x < end; x += Lanes::count)
                        out[x] = lesser(out[x], reached[x + shift] + cost +
                                                    lambda * std::fabs(image[here + x] - image[there + x + shift]));
                    continue;
                }
                for (int x = begin; x < end; x += Lanes::count) {
                    float change = 0;
                    for (std::int64_t first = 0; first < channels * size.voxels(); first += size.voxels())
                        change += std::fabs(image[first + here + x] - image[first + there + x + shift]);
                    out[x] = lesser(out[x], reached[x + shift] + cost + lambda * change);
                }
            }
        }
    }
};

/// Swaps x and y. Channels count as further slices.
struct TransposeSlices {
    const float* from;
    float* to;
    Size3 size;  ///< Of `from`.

    [[nodiscard]] int rows() const { return size.x * size.z; }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const float* in = from + size.offset(row % size.x, 0, row / size.x);
        for (int y = lanes.first(); y < size.y; y += Lanes::count) to[std::int64_t{row} * size.y + y] = in[y * size.x];
    }
};

}  // namespace limn::learn
