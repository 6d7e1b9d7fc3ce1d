#pragma once

#include <vector>

#include "engine/learn/runtime/data/SamplingGrid.h"

namespace limn::learn {

/// Places windows on a scan for one prompt. Each is an even grid in millimetres that is in step with the anchor, so
/// that a window at the scan's own spacing sees its very voxels. Boxes are in upright voxels.
class WindowPlacer {
public:
    WindowPlacer(const Grid& upright, VoxelIndex anchor) : scan_(upright), anchor_(anchor) {}

    [[nodiscard]] const Grid& scan() const { return scan_; }
    /// Half the scan's own spacing, but no finer than a fifth of the step between its slices.
    [[nodiscard]] double finestMm() const;
    [[nodiscard]] double stepMm(const SamplingGrid& window) const { return window.step[0] * scan_.spacingMm[0]; }
    [[nodiscard]] double longestMm(const Box& voxels) const;
    /// Those that a box of a window's points covers.
    [[nodiscard]] Box voxelsOf(const Box& points, const SamplingGrid& window) const;

    /// Its step is no finer than is of use, and no coarser than shows the whole scan.
    [[nodiscard]] SamplingGrid windowOn(const Box& voxels, double stepMm, Size3 size) const;
    /// The finest window of at most this many points that holds the voxels, with some room around them.
    [[nodiscard]] SamplingGrid closestOn(const Box& voxels, std::int64_t points) const;
    /// Likewise, but of one of these shapes.
    [[nodiscard]] SamplingGrid closestOn(const Box& voxels, const std::vector<Size3>& shapes) const;

private:
    [[nodiscard]] double stepToHold(const Box& voxels, Size3 shape, int room) const;

    Grid scan_;
    VoxelIndex anchor_;
};

}  // namespace limn::learn
