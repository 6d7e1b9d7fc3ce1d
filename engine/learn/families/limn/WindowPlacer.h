#pragma once

#include "engine/learn/runtime/inference/PredictedChange.h"

namespace limn::learn {

/// Places windows on a scan for one prompt. Each is an even grid in millimetres with the anchor on one of its
/// points. Boxes are in upright voxels.
class WindowPlacer {
public:
    WindowPlacer(const Grid& upright, VoxelIndex anchor) : scan_(upright), anchor_(anchor) {}

    /// The scan's own spacing, but no finer than a quarter of the step between its slices.
    [[nodiscard]] double finestMm() const;
    [[nodiscard]] double stepMm(const SamplingGrid& window) const { return window.step[0] * scan_.spacingMm[0]; }
    [[nodiscard]] double longestMm(const Box& voxels) const;
    [[nodiscard]] double longestMm() const { return longestMm(scan_.bounds()); }
    [[nodiscard]] Box voxelsOf(const PredictedChange& change) const;

    [[nodiscard]] SamplingGrid windowOn(const Box& voxels, double stepMm, Size3 size) const;
    /// The finest window of at most this many points that holds the voxels, with some room around them.
    [[nodiscard]] SamplingGrid closestOn(const Box& voxels, std::int64_t points) const;
    /// Likewise, but of one of these shapes.
    [[nodiscard]] SamplingGrid closestOn(const Box& voxels, const std::vector<Size3>& shapes) const;

private:
    Grid scan_;
    VoxelIndex anchor_;
};

}  // namespace limn::learn
