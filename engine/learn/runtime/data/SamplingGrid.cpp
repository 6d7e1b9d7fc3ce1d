#include "engine/learn/runtime/data/SamplingGrid.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/core/platform/CpuBudget.h"

namespace limn::learn {
namespace {

struct Tap {
    std::ptrdiff_t offset;
    float weight;
};

// Which voxels feed each point along one axis. The same number for every point keeps the loops regular.
class Taps {
public:
    Taps(const Orientation& orientation, const SamplingGrid& sampling, int axis, int most) {
        const double width = std::max(1.0, sampling.step[axis]);
        const bool aligned = sampling.step[axis] == 1 && sampling.origin[axis] == std::floor(sampling.origin[axis]);
        const int covering = aligned ? 1 : static_cast<int>(std::ceil(width)) + 1;
        const double last = orientation.uprightGrid().size[axis] - 1;
        count_ = std::min(covering, most);
        for (int index = 0; index < sampling.size[axis]; ++index) {
            const double centre = sampling.position(axis, index), low = centre - width / 2, high = centre + width / 2;
            inScan_.push_back(centre >= -0.5 && centre <= last + 0.5);
            for (int tap = 0; tap < count_; ++tap) {
                // Between two voxels it takes the inner one. Always rounding up would shift the image by half a voxel.
                const double at = low + width * (tap + 0.5) / count_;
                double voxel = 2 * tap < count_ ? std::floor(at + 0.5) : std::ceil(at - 0.5), weight = 1.0 / count_;
                if (count_ == covering) {
                    voxel = std::floor(low + 0.5) + tap;
                    weight = std::max(0.0, std::min(high, voxel + 0.5) - std::max(low, voxel - 0.5)) / width;
                }
                taps_.push_back(
                    {static_cast<std::ptrdiff_t>(std::clamp(voxel, 0.0, last)) * orientation.fileStride(axis),
                     static_cast<float>(weight)});
            }
        }
    }

    [[nodiscard]] std::span<const Tap> at(int index) const {
        return {taps_.data() + index * count_, taps_.data() + (index + 1) * count_};
    }
    [[nodiscard]] bool inScan(int index) const { return inScan_[index]; }

private:
    int count_;
    std::vector<Tap> taps_;
    std::vector<bool> inScan_;
};

std::array<Taps, 3> tapsFor(const Orientation& orientation, const SamplingGrid& sampling, int most) {
    return {Taps(orientation, sampling, 0, most), Taps(orientation, sampling, 1, most),
            Taps(orientation, sampling, 2, most)};
}

}  // namespace

SamplingGrid SamplingGrid::over(const Grid& upright, const std::array<double, 3>& spacingMm) {
    SamplingGrid sampling;
    for (int axis = 0; axis < 3; ++axis) {
        // Resampling blurs, which is not worth it for a spacing that is nearly right.
        const double ratio = spacingMm[axis] / upright.spacingMm[axis], step = std::abs(ratio - 1) < 0.03 ? 1 : ratio;
        sampling.size[axis] = static_cast<int>(std::clamp(std::round(upright.size[axis] / step), 1.0, 1e6));
        sampling.step[axis] = step;
        sampling.origin[axis] = ((upright.size[axis] - 1) - (sampling.size[axis] - 1) * step) / 2;
    }
    return sampling;
}

SamplingGrid SamplingGrid::stretched(const Grid& upright, Size3 size) {
    SamplingGrid sampling{size};
    for (int axis = 0; axis < 3; ++axis) {
        sampling.step[axis] = static_cast<double>(upright.size[axis]) / size[axis];
        sampling.origin[axis] = (sampling.step[axis] - 1) / 2;
    }
    return sampling;
}

Size3 SamplingGrid::nearest(VoxelIndex upright) const {
    Size3 point;
    for (int axis = 0; axis < 3; ++axis) point[axis] = static_cast<int>(std::floor(indexAt(axis, upright[axis]) + 0.5));
    return point;
}

bool SamplingGrid::shows(VoxelIndex upright, int rim) const {
    const Size3 point = nearest(upright);
    return bounds().grown({-rim, -rim, -rim}).contains({point.x, point.y, point.z});
}

SamplingGrid SamplingGrid::part(Size3 corner, Size3 extent) const {
    return {extent, {position(0, corner.x), position(1, corner.y), position(2, corner.z)}, step};
}

SamplingGrid SamplingGrid::part(const Box& points) const {
    return part({points.begin.i, points.begin.j, points.begin.k},
                {points.extent(0), points.extent(1), points.extent(2)});
}

Box SamplingGrid::pointsWithin(const SamplingGrid& other) const {
    Box points;
    for (int axis = 0; axis < 3; ++axis) {
        points.begin[axis] = static_cast<int>(std::ceil(indexAt(axis, other.position(axis, -0.5))));
        points.end[axis] = static_cast<int>(std::ceil(indexAt(axis, other.position(axis, other.size[axis] - 0.5))));
    }
    return points.intersected(bounds());
}

std::vector<float> sampleImage(const Image& image, int channel, const SamplingGrid& sampling, int maxTaps,
                               int threads) {
    const Orientation orientation(image.grid);
    const std::array<Taps, 3> taps = tapsFor(orientation, sampling, maxTaps);
    const float* source = image.channel(channel).data() + orientation.fileOffset({});
    const Size3 size = sampling.size;
    std::vector<float> values(size.voxels());
#pragma omp parallel for num_threads(threadsAllowed(threads)) schedule(static, 64)
    for (int row = 0; row < size.rows(); ++row) {
        float* out = values.data() + size.rowStart(row);
        for (const Tap& z : taps[2].at(row / size.y))
            for (const Tap& y : taps[1].at(row % size.y)) {
                const float* line = source + z.offset + y.offset;
                const float weight = z.weight * y.weight;
                for (int x = 0; x < size.x && weight > 0; ++x) {
                    float sum = 0;
                    for (const Tap& tap : taps[0].at(x)) sum += tap.weight * line[tap.offset];
                    out[x] += weight * sum;
                }
            }
    }
    return values;
}

std::vector<std::uint8_t> sampleClasses(const LabelMap& labels, const std::vector<std::uint8_t>& classOf,
                                        const SamplingGrid& sampling, int maxTaps, int threads) {
    const Orientation orientation(labels.grid);
    const std::array<Taps, 3> taps = tapsFor(orientation, sampling, maxTaps);
    const LabelValue* source = labels.voxels.data() + orientation.fileOffset({});
    const Size3 size = sampling.size;
    std::vector<std::uint8_t> classes(size.voxels());
#pragma omp parallel for num_threads(threadsAllowed(threads)) schedule(static, 64)
    for (int row = 0; row < size.rows(); ++row) {
        if (!taps[1].inScan(row % size.y) || !taps[2].inScan(row / size.y)) continue;
        std::vector<std::pair<std::uint8_t, float>> votes;
        for (int x = 0; x < size.x; ++x) {
            if (!taps[0].inScan(x)) continue;
            votes.clear();
            for (const Tap& z : taps[2].at(row / size.y))
                for (const Tap& y : taps[1].at(row % size.y))
                    for (const Tap& tap : taps[0].at(x)) {
                        const LabelValue value = source[z.offset + y.offset + tap.offset];
                        const std::uint8_t found = value < classOf.size() ? classOf[value] : 0;
                        auto vote = std::ranges::find(votes, found, &std::pair<std::uint8_t, float>::first);
                        if (vote == votes.end()) vote = votes.insert(vote, {found, 0});
                        vote->second += z.weight * y.weight * tap.weight;
                    }
            classes[size.rowStart(row) + x] =
                std::ranges::max_element(votes, {}, &std::pair<std::uint8_t, float>::second)->first;
        }
    }
    return classes;
}

std::vector<float> interpolate(std::vector<float> values, const SamplingGrid& from, const SamplingGrid& to,
                               int threads) {
    const Image image{.grid = {.size = {from.size.x, from.size.y, from.size.z}}, .voxels = std::move(values)};
    SamplingGrid within{to.size};
    for (int axis = 0; axis < 3; ++axis) {
        within.origin[axis] = from.indexAt(axis, to.origin[axis]);
        within.step[axis] = to.step[axis] / from.step[axis];
    }
    return sampleImage(image, 0, within, 3, threads);
}

void overlay(const std::vector<float>& values, const SamplingGrid& from, const SamplingGrid& to,
             std::vector<float>& onto, int threads) {
    const Box covered = to.pointsWithin(from);
    if (covered.empty()) return;
    const auto [x, y, z] = covered.begin;
    const SamplingGrid points = to.part(covered);
    const std::vector<float> part = interpolate(values, from, points, threads);
    const Size3 size = points.size;
    for (int row = 0; row < size.rows(); ++row)
        std::copy_n(&part[size.rowStart(row)], size.x, &onto[to.size.offset(x, y + row % size.y, z + row / size.y)]);
}

}  // namespace limn::learn
