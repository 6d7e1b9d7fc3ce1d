#pragma once

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// Moves values between (sample, channel, z, y, x) and the network's own layout, which is channels-last at half the
/// resolution: each 2x2x2 cell becomes eight channels. Nothing is lost either way.
template <bool Folding>
struct Refold {
    const float* from;
    float* to;
    int samples, channels;
    Size3 size;  ///< At full resolution; even along each axis.

    [[nodiscard]] int rows() const { return samples * size.rows() / 4; }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const Size3 half{size.x / 2, size.y / 2, size.z / 2};
        const int sample = row / half.rows(), y = row % half.y, z = row % half.rows() / half.y;
        const std::int64_t first = sample * size.voxels() * channels + size.offset(0, 2 * y, 2 * z);
        const std::int64_t plane = size.offset(0, 0, 1), volume = size.voxels();
        for (int x = lanes.first(); x < half.x; x += Lanes::count)
            for (int channel = 0; channel < channels; ++channel)
                for (int pair = 0; pair < 4; ++pair) {
                    const std::int64_t flat = first + channel * volume + pair / 2 * plane + pair % 2 * size.x + 2 * x;
                    const std::int64_t cell = ((half.rowStart(row) + x) * channels + channel) * 8 + 2 * pair;
                    const float left = from[Folding ? flat : cell], right = from[(Folding ? flat : cell) + 1];
                    to[Folding ? cell : flat] = left;
                    to[(Folding ? cell : flat) + 1] = right;
                }
    }
};
using Fold = Refold<true>;
using Unfold = Refold<false>;

/// Likewise for a layout that is channels-last with axes that run right, anterior and superior.
template <bool Inward>
struct Reorient {
    const float* from;
    float* to;
    int samples, channels;
    Size3 size;
    bool keepsAxes = false;  ///< Then they are z, y and x, and only the channels move.

    [[nodiscard]] int rows() const { return samples * size.rows(); }

    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        // Rows in turn go up z, so that they fill the same cache lines of the other layout.
        const int sample = row / size.rows(), z = row % size.z, y = row % size.rows() / size.z;
        const std::int64_t first = sample * size.voxels() * channels;
        if (keepsAxes) return moveChannels(first, size.rowStart(row % size.rows()), lanes);
        for (int x = lanes.first(); x < size.x; x += Lanes::count) {
            const std::int64_t cell = (std::int64_t{size.x - 1 - x} * size.y + size.y - 1 - y) * size.z + z;
            for (int channel = 0; channel < channels; ++channel) {
                const std::int64_t flat = first + channel * size.voxels() + size.offset(x, y, z);
                const std::int64_t last = first + cell * channels + channel;
                to[Inward ? last : flat] = from[Inward ? flat : last];
            }
        }
    }

    template <class Lanes>
    LIMN_SHARED void moveChannels(std::int64_t first, std::int64_t start, Lanes lanes) const {
        for (int channel = 0; channel < channels; ++channel)
            for (int x = lanes.first(); x < size.x; x += Lanes::count) {
                const std::int64_t flat = first + channel * size.voxels() + start + x;
                const std::int64_t last = first + (start + x) * channels + channel;
                to[Inward ? last : flat] = from[Inward ? flat : last];
            }
    }
};

using ToRas = Reorient<true>;
using FromRas = Reorient<false>;

}  // namespace limn::learn
