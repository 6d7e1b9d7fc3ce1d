#pragma once

#include <array>
#include <cstdint>
#include <stop_token>
#include <vector>

#include "engine/core/geometry/Orientation.h"
#include "engine/core/volume/Image.h"
#include "engine/core/volume/LabelMap.h"
#include "engine/learn/runtime/kernels/Kernel.h"
#include "engine/learn/runtime/kernels/Resample.h"

namespace limn::learn {

/// The points at which a network sees a scan. Positions are in upright voxels, so what is sampled there does
/// not depend on the order of the file's axes, to the last bit.
struct SamplingGrid {
    Size3 size;
    std::array<double, 3> origin{}, step{1, 1, 1};

    /// Covers the whole scan, at about this spacing.
    [[nodiscard]] static SamplingGrid over(const Grid& upright, const std::array<double, 3>& spacingMm);
    /// Covers it with this many points.
    [[nodiscard]] static SamplingGrid stretched(const Grid& upright, Size3 size);

    [[nodiscard]] double position(int axis, double index) const { return origin[axis] + index * step[axis]; }
    [[nodiscard]] double indexAt(int axis, double position) const { return (position - origin[axis]) / step[axis]; }
    [[nodiscard]] Size3 nearest(VoxelIndex upright) const;
    /// Whether the voxel's nearest point is one of these, less `rim` on each side.
    [[nodiscard]] bool shows(VoxelIndex upright, int rim = 0) const;
    [[nodiscard]] SamplingGrid part(Size3 corner, Size3 extent) const;
    [[nodiscard]] SamplingGrid part(const Box& points) const;
    [[nodiscard]] Box bounds() const { return {{}, {size.x, size.y, size.z}}; }
    /// Those of its points that lie within the cells of another sampling.
    [[nodiscard]] Box pointsWithin(const SamplingGrid& other) const;
};

/// Each point gets the mean of the voxels that its cell covers, from at most `maxTaps` of them along each axis.
/// Beyond the scan the image repeats its edge.
[[nodiscard]] std::vector<float> sampleImage(const Image& image, int channel, const SamplingGrid& sampling, int maxTaps,
                                             int threads);

/// Each point gets the class that holds most of its cell, and 0 beyond the scan.
/// `classOf` is indexed by stored value; values past its end are background.
[[nodiscard]] std::vector<std::uint8_t> sampleClasses(const LabelMap& labels, const std::vector<std::uint8_t>& classOf,
                                                      const SamplingGrid& sampling, int maxTaps, int threads);

/// Values on one sampling, linearly interpolated at the points of another. Beyond the first they repeat its edge.
[[nodiscard]] std::vector<float> interpolate(std::vector<float> values, const SamplingGrid& from,
                                             const SamplingGrid& to, int threads);

/// Likewise, but written only onto those points of `to` that `from` covers.
void overlay(const std::vector<float>& values, const SamplingGrid& from, const SamplingGrid& to,
             std::vector<float>& onto, int threads);

/// PyTorch's "area" resizing, which squeezes a scan into one window and enlarges the answer: of m points along an axis
/// of n, point i is the plain mean of those from floor(i n / m) up to ceil((i + 1) n / m).
[[nodiscard]] std::vector<Stretch> areaSpans(std::int64_t n, std::int64_t m);

/// A channel along the upright axes, resized that way. Values are clamped to `bounds` before they are averaged.
/// Once `stop` is requested, the result means nothing.
[[nodiscard]] std::vector<float> areaResized(const Image& image, int channel, Size3 size, std::array<float, 2> bounds,
                                             int threads, const std::stop_token& stop);

}  // namespace limn::learn
