#pragma once

#include <array>
#include <vector>

#include "engine/learn/runtime/inference/WindowSettings.h"
#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// Where windows lie in a volume, and how much each of their voxels counts where they overlap.
struct Tiling {
    Size3 window{};
    /// Along each axis, rising. A volume that is shorter than the window sits in its middle, so the start is negative.
    std::array<std::vector<int>, 3> starts{};
    double sigma = 0;           ///< Of the Gaussian weights, as a share of the window's length; 0 for constant weights.
    bool peaksOnVoxel = false;  ///< Of an even length, on the first after the middle.
    float leastWeight = 1e-3F;

    /// As other tools lay them, so that answers match: a fixed step apart, with the last pulled back to end with the
    /// volume.
    /// Throws Error unless `overlap` is from 0 to below 1.
    [[nodiscard]] static Tiling stepped(Size3 volume, Size3 window, double overlap, Blend blend);
    /// Evenly spread, overlapping by at least a quarter, and gently weighted, so that a click near a window's edge
    /// still counts.
    [[nodiscard]] static Tiling spread(Size3 volume, Size3 window);

    [[nodiscard]] std::int64_t count() const {
        return std::ssize(starts[0]) * std::ssize(starts[1]) * std::ssize(starts[2]);
    }
    /// Windows are numbered with x fastest, and `slowest` (1 or 2) slowest.
    [[nodiscard]] Size3 corner(std::int64_t index, int slowest) const;
    /// The factors of a voxel's weight: one for each x, then for each y, then for each z.
    [[nodiscard]] std::vector<float> profiles() const;
};

}  // namespace limn::learn
