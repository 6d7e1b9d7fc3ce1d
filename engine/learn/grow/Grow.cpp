#include "engine/learn/grow/Grow.h"

#include <algorithm>
#include <cmath>

#include "engine/core/Error.h"
#include "engine/core/segmenter/InputProfile.h"
#include "engine/learn/runtime/inference/ToScan.h"
#include "engine/learn/runtime/kernels/Geodesic.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {
namespace {

void sweepBothWays(const Device& device, GeodesicStep step, int axis) {
    step.axis = axis;
    for (step.plane = 1; step.plane < step.size[axis]; ++step.plane) {
        step.previous = step.plane - 1;
        launch(device, step);
    }
    for (step.plane = step.size[axis] - 2; step.plane >= 0; --step.plane) {
        step.previous = step.plane + 1;
        launch(device, step);
    }
}

constexpr double mostPoints = 2e6;
constexpr float unreached = 1e30F;

// A cube around all the scribbles, also across the slice they lie in, that is `spare` times their span wider.
SamplingGrid windowAround(const Box& scribbles, const Grid& scan, double spare) {
    double spanMm = 0;
    for (int axis = 0; axis < 3; ++axis) spanMm = std::max(spanMm, scribbles.extent(axis) * scan.spacingMm[axis]);
    std::array<int, 3> margin{};
    for (int axis = 0; axis < 3; ++axis) {
        const double shortfallMm = spanMm - scribbles.extent(axis) * scan.spacingMm[axis];
        margin[axis] = static_cast<int>((shortfallMm + spare * spanMm) / 2 / scan.spacingMm[axis]) + 4;
    }
    const Box box = scribbles.grown(margin).intersected(scan.bounds());
    const double stepMm = std::cbrt(static_cast<double>(box.voxelCount()) * scan.voxelVolumeMm3() / mostPoints);
    SamplingGrid grid;
    for (int axis = 0; axis < 3; ++axis) {
        grid.step[axis] = std::max(1.0, stepMm / scan.spacingMm[axis]);
        grid.size[axis] = static_cast<int>(std::ceil(box.extent(axis) / grid.step[axis]));
        grid.origin[axis] = box.begin[axis] + (grid.step[axis] - 1) / 2;
    }
    return grid;
}

// The median of three voxels along each axis. Noise would otherwise make every path as long as a crossing of a real
// edge, and a mean would smear the outside into the structure's rim.
void smooth(std::vector<float>& values, Size3 size) {
    for (int axis = 0; axis < 3; ++axis) {
        const std::vector<float> before = values;
        const std::int64_t stride = axis == 0 ? 1 : (axis == 1 ? size.x : size.offset(0, 0, 1));
        for (int row = 0; row < size.rows(); ++row)
            for (int x = 0; x < size.x; ++x) {
                const int index = Size3{x, row % size.y, row / size.y}[axis];
                const std::int64_t at = size.rowStart(row) + x;
                const float last = before[index > 0 ? at - stride : at];
                const float next = before[index + 1 < size[axis] ? at + stride : at];
                values[at] = bounded(before[at], lesser(last, next), greater(last, next));
            }
    }
}

// Each channel as its unlikeness to the inside scribble, from 0 to 1. It levels off, so that bone or air is no stronger
// a wall than any other tissue that is plainly different.
std::vector<float> unlikeness(const Image& image, const SamplingGrid& grid, const std::vector<std::int64_t>& inside,
                              int threads) {
    std::vector<float> all;
    for (int channel = 0; channel < image.channels; ++channel) {
        std::vector<float> values = sampleImage(image, channel, grid, 3, threads), scribbled(inside.size());
        smooth(values, grid.size);
        std::ranges::transform(inside, scribbled.begin(), [&](std::int64_t at) { return values[at]; });
        const Moments own = momentsOf(scribbled);
        std::vector<float> contrasts;
        for (std::size_t at = 0; at < values.size(); at += 7)
            contrasts.push_back(static_cast<float>(std::abs(values[at] - own.mean)));
        const double edge = std::max(5 * own.deviation, quantileOf(contrasts, 0.5) / 2.0) + 1e-20;
        for (const float value : values)
            all.push_back(static_cast<float>(std::min(1.0, std::abs(value - own.mean) / edge)));
    }
    return all;
}

}  // namespace

void transformGeodesic(const Device& device, const DeviceArray<float>& image, DeviceArray<float>& distance, Size3 size,
                       const GeodesicSettings& settings) {
    const auto channels = static_cast<int>(image.size() / distance.size());
    const Size3 turned{size.y, size.x, size.z};
    const auto [spacing, lambda, iterations] = settings;
    const DeviceArray<float> turnedImage(device, image.size()), turnedDistance(device, distance.size());
    launch(device, TransposeSlices{image.data(), turnedImage.data(), {size.x, size.y, size.z * channels}});

    const GeodesicStep straight{image.data(), distance.data(), size, channels, spacing, lambda};
    const Vec3 turnedSpacing{spacing.y, spacing.x, spacing.z};
    const GeodesicStep across{turnedImage.data(), turnedDistance.data(), turned, channels, turnedSpacing, lambda};
    for (int iteration = 0; iteration < iterations; ++iteration) {
        sweepBothWays(device, straight, 2);
        sweepBothWays(device, straight, 1);
        launch(device, TransposeSlices{distance.data(), turnedDistance.data(), size});
        sweepBothWays(device, across, 1);
        launch(device, TransposeSlices{turnedDistance.data(), distance.data(), turned});
    }
}

Region growFromSeeds(const Image& image, const std::vector<VoxelIndex>& inside, const std::vector<VoxelIndex>& outside,
                     const Device& device) {
    if (inside.empty()) throw Error("Draw inside the structure first.");
    const Orientation orientation(image.grid);
    const Grid& scan = orientation.uprightGrid();
    Box scribbles;
    for (const auto* seeds : {&inside, &outside})
        for (const VoxelIndex seed : *seeds) scribbles = scribbles.united(Box::around(orientation.toUpright(seed)));
    const SamplingGrid grid = windowAround(scribbles, scan, outside.empty() ? 1 : 0.2);
    const Size3 size = grid.size;
    const auto pointsOf = [&](const std::vector<VoxelIndex>& seeds) {
        std::vector<std::int64_t> points;
        for (const VoxelIndex seed : seeds) {
            const Size3 point = grid.nearest(orientation.toUpright(seed));
            points.push_back(size.nearest(vec(point.x, point.y, point.z)));
        }
        std::ranges::sort(points);
        return points;
    };
    const std::vector<std::int64_t> insidePoints = pointsOf(inside);
    std::vector<std::int64_t> outsidePoints = pointsOf(outside);
    // The window's faces count as outside too, except where the scan itself ends.
    const auto isOpenFace = [&](int axis, int index) {
        return (index == 0 && grid.position(axis, -1) > -0.5) ||
               (index == size[axis] - 1 && grid.position(axis, size[axis]) < scan.size[axis] - 0.5);
    };
    const std::vector<float> features = unlikeness(image, grid, insidePoints, device.threads);
    const auto isUnlike = [&](std::int64_t at) {
        for (; at < std::ssize(features); at += size.voxels())
            if (features[at] >= 1) return true;
        return false;
    };
    for (int row = 0; row < size.rows(); ++row) {
        const bool wholeRow = isOpenFace(1, row % size.y) || isOpenFace(2, row / size.y);
        for (int x = 0; x < size.x; ++x)
            // So does whatever is plainly unlike the inside in any channel, or a small scan would have no outside.
            if (wholeRow || isOpenFace(0, x) || isUnlike(size.rowStart(row) + x))
                outsidePoints.push_back(size.rowStart(row) + x);
    }

    // Crossing the whole window costs a tenth as much as a plain edge.
    GeodesicSettings settings{.lambda = 0.5F, .iterations = 3};
    double spanMm = 0;
    for (int axis = 0; axis < 3; ++axis) spanMm = std::max(spanMm, size[axis] * grid.step[axis] * scan.spacingMm[axis]);
    for (int axis = 0; axis < 3; ++axis)
        settings.spacing[axis] = static_cast<float>(0.1 * grid.step[axis] * scan.spacingMm[axis] / spanMm);
    const DeviceArray<float> featuresThere(device, features);
    const auto distanceFrom = [&](const std::vector<std::int64_t>& sources) {
        std::vector<float> start(size.voxels(), unreached);
        for (const std::int64_t at : sources) start[at] = 0;
        DeviceArray<float> distance(device, start);
        transformGeodesic(device, featuresThere, distance, size, settings);
        return distance.download();
    };
    std::vector<float> lead = distanceFrom(outsidePoints);
    const std::vector<float> fromInside = distanceFrom(insidePoints);
    for (std::size_t at = 0; at < lead.size(); ++at) lead[at] = bounded(40 * (lead[at] - fromInside[at]), -8, 8);
    return toScan({grid, {{}, {size.x, size.y, size.z}}, std::move(lead)}, image, 0, {}, device.threads);
}

}  // namespace limn::learn
