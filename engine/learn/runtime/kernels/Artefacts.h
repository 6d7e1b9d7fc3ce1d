#pragma once

#include "engine/learn/runtime/kernels/Kernel.h"

// What a scanner does to an image: uneven sensitivity, another contrast, blur and thick slices.
namespace limn::learn {

/// 2 asinh(z / 2) leaves the usual range of z-scores alone and tames bone, air and hot spots without clipping them.
LIMN_SHARED inline float tame(float z) {
    const float half = lesser(std::fabs(z) / 2, 1000);
    return std::copysign(2 * fastLog(half + std::sqrt(half * half + 1)), z);
}

LIMN_SHARED inline float untame(float value) {
    const float grown = fastExp(value / 2);
    return grown - 1 / grown;
}

/// The twenty terms of up to the third degree in x, y and z; the power of z changes fastest and that of x slowest.
struct Cubic {
    std::array<float, 20> terms{};

    LIMN_SHARED float operator()(Vec3 at) const {
        const auto& c = terms;
        const float x = at.x, y = at.y, z = at.z;
        const float x0 = c[0] + z * (c[1] + z * (c[2] + z * c[3])) +
                         y * (c[4] + z * (c[5] + z * c[6]) + y * (c[7] + z * c[8] + y * c[9]));
        const float x1 = c[10] + z * (c[11] + z * c[12]) + y * (c[13] + z * c[14] + y * c[15]);
        return x0 + x * (x1 + x * (c[16] + z * c[17] + y * c[18] + x * c[19]));
    }
};

/// A gamma and a multiplicative bias field. Both act on the scanner's own values, whose zero means no signal, so a
/// cached value is taken back to those, changed, and normalised again as the changed scan would have been.
struct Tone {
    float zero = 0;  ///< The z-score of no signal.
    float gamma = 1;
    Cubic logBias{};            ///< Over the scan, which reaches from -1 to 1.
    float mean = 0, scale = 1;  ///< Make z-scores of the changed signal.

    [[nodiscard]] LIMN_SHARED float changed(float signal, Vec3 at) const {
        return std::copysign(fastExp(gamma * fastLog(greater(std::fabs(signal), 1e-20F)) + logBias(at)), signal);
    }
};

struct ChangeTone {
    Size3 size;
    Vec3 origin;  ///< With `axes`, where the patch lies in the scan, from -1 to 1.
    Axes axes;
    Tone tone;
    float* channel;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        float* values = channel + size.rowStart(row);
        const Vec3 start = origin + axes * vec(0, row % size.y, row / size.y);
        for (int x = lanes.first(); x < size.x; x += Lanes::count) {
            const Vec3 at = start + axes.x * static_cast<float>(x);
            const Vec3 in{bounded(at.x, -1, 1), bounded(at.y, -1, 1), bounded(at.z, -1, 1)};
            values[x] = tame((tone.changed(untame(values[x]) - tone.zero, in) - tone.mean) * tone.scale);
        }
    }
};

/// A row of a stack of volumes, as a filter along y or z sees it.
struct Across {
    int index, length;
    std::int64_t stride;

    LIMN_SHARED Across(Size3 size, int axis, int row)
        : index(axis == 1 ? row % size.y : row / size.y % size.z),
          length(size[axis]),
          stride(axis == 1 ? size.x : size.offset(0, 0, 1)) {}
};

/// A symmetric filter along one axis, with reflected borders.
struct BlurAxis {
    static constexpr int maxReach = 12;

    const float* from;
    float* to;
    Size3 size;
    int channels, axis, reach;
    std::array<float, maxReach + 1> weights;  ///< By distance.

    [[nodiscard]] int rows() const { return channels * size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const float* __restrict in = from + size.rowStart(row);
        float* __restrict out = to + size.rowStart(row);
        for (int x = lanes.first(); x < size.x; x += Lanes::count) out[x] = weights[0] * in[x];
        for (int away = 1; away <= reach; ++away) {
            const float weight = weights[away];
            if (axis > 0) {
                const Across line(size, axis, row);
                const float* before = in + (reflected(line.index - away, line.length) - line.index) * line.stride;
                const float* after = in + (reflected(line.index + away, line.length) - line.index) * line.stride;
                for (int x = lanes.first(); x < size.x; x += Lanes::count) out[x] += weight * (before[x] + after[x]);
                continue;
            }
            // Each lane keeps to its own voxels through the two borders and the stretch between them.
            const auto atBorder = [&](int x) {
                return in[reflected(x - away, size.x)] + in[reflected(x + away, size.x)];
            };
            int x = lanes.first();
            for (; x < away && x < size.x; x += Lanes::count) out[x] += weight * atBorder(x);
            for (; x < size.x - away; x += Lanes::count) out[x] += weight * (in[x - away] + in[x + away]);
            for (; x < size.x; x += Lanes::count) out[x] += weight * atBorder(x);
        }
    }

    LIMN_SHARED static int reflected(int index, int length) {
        while (index < 0 || index >= length) index = index < 0 ? -1 - index : 2 * length - 1 - index;
        return index;
    }
};

/// Keeps one slice in every `factor` along an axis, the nearest, and interpolates linearly between those.
struct CoarsenAxis {
    const float* from;
    float* to;
    Size3 size;
    int channels, axis;
    float factor;

    [[nodiscard]] int rows() const { return channels * size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const float* __restrict in = from + size.rowStart(row);
        float* __restrict out = to + size.rowStart(row);
        if (axis == 0) {
            for (int x = lanes.first(); x < size.x; x += Lanes::count) {
                const Neighbours kept = keptAround(x, size.x);
                out[x] = in[kept.before] + (in[kept.after] - in[kept.before]) * kept.share;
            }
            return;
        }
        const Across line(size, axis, row);
        const Neighbours kept = keptAround(line.index, line.length);
        const float* before = in + (kept.before - line.index) * line.stride;
        const float* after = in + (kept.after - line.index) * line.stride;
        for (int x = lanes.first(); x < size.x; x += Lanes::count)
            out[x] = before[x] + (after[x] - before[x]) * kept.share;
    }

    struct Neighbours {
        int before, after;
        float share;
    };
    [[nodiscard]] LIMN_SHARED Neighbours keptAround(int index, int length) const {
        const float slice = (static_cast<float>(index) + 0.5F) / factor - 0.5F, first = std::floor(slice);
        const auto nearest = [&](float thick) {
            return static_cast<int>(lesser((greater(thick, 0) + 0.5F) * factor, static_cast<float>(length - 1)));
        };
        return {nearest(first), nearest(first + 1), slice - first};
    }
};

}  // namespace limn::learn
