#include "engine/io/registration/Deformation.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/io/file/Parallel.h"
#include "engine/io/registration/Ascent.h"
#include "engine/io/registration/MutualInformation.h"
#include "engine/io/registration/Pyramid.h"
#include "engine/io/registration/Register.h"

namespace limn::io::registration {
namespace {

Image overlapOf(const Image& fixed, const Grid& moving, const Affine& affine) {
    const Affine toFixed = (affine * Affine::placing(fixed.grid)).inverse() * Affine::placing(moving);
    const Box box = toFixed.reachOf(moving.bounds()).intersected(fixed.grid.bounds());
    Image part{.grid = fixed.grid};
    part.grid.size = {box.extent(0), box.extent(1), box.extent(2)};
    part.grid.origin = fixed.grid.pointAt(box.begin);
    forEachVoxel(box, [&](VoxelIndex voxel) { part.voxels.push_back(fixed.voxels[fixed.grid.offsetOf(voxel)]); });
    return part;
}

std::vector<float> smoothed(std::vector<float> components, const Grid& grid, double sigmaMm) {
    const std::size_t count = grid.voxelCount();
    inParallel(3, [&](std::size_t axis) { smooth(std::span(components).subspan(axis * count, count), grid, sigmaMm); });
    return components;
}

/// Adds the slope of a penalty on the mean square of the field's derivatives.
void addStiffness(std::vector<float>& slope, const DisplacementField& field) {
    constexpr double stiffness = 3;
    const Grid& grid = field.grid;
    std::size_t stride = 1;
    for (int axis = 0; axis < 3; stride *= grid.size[axis++]) {
        const auto spring = static_cast<float>(2 * stiffness / std::pow(grid.spacingMm[axis], 2) /
                                               static_cast<double>(grid.voxelCount()));
        const std::size_t length = stride * grid.size[axis];
        for (std::size_t first = 0; first < slope.size(); first += length)
            for (std::size_t n = first; n < first + length - stride; ++n) {
                const float pull = spring * (field.mm[n + stride] - field.mm[n]);
                slope[n] += pull;
                slope[n + stride] -= pull;
            }
    }
}

}  // namespace

DisplacementField deform(const Image& fixed, const Image& moving, const Affine& affine, const Progress& progress,
                         const std::stop_token& stop) {
    constexpr std::array levelVoxels{8e3, 40e3, 200e3};
    constexpr std::array progressBefore{0.0, 0.05, 0.2, 1.0};
    constexpr int bins = 32, iterations = 25;
    constexpr std::size_t keptNodes = 1 << 15;

    const Image overlap = overlapOf(fixed, moving.grid, affine);
    DisplacementField field{{.size = {1, 1, 1}}, {0, 0, 0}};
    for (std::size_t level = 0; level < levelVoxels.size(); ++level) {
        const double spacingMm = spacingFor(overlap.grid, levelVoxels[level]), sigmaMm = 2 * spacingMm;
        const Image fixedLevel = levelOf(overlap, spacingMm, stop), movingLevel = levelOf(moving, spacingMm, stop);
        const Grid& grid = fixedLevel.grid;
        DenseInformation metric(fixedLevel, movingLevel, bins);
        field = field.on(grid);

        // What is optimised is smoothed before it is added, so that no step can be rough.
        const auto fieldWith = [&](const Parameters& change) {
            DisplacementField sum{grid, smoothed(change, grid, sigmaMm)};
            std::ranges::transform(sum.mm, field.mm, sum.mm.begin(), std::plus());
            return sum;
        };
        double done = 0;
        const auto slopeAt = [&](const Parameters& change) {
            throwIfCancelled(stop);
            progress(std::lerp(progressBefore[level], progressBefore[level + 1], done++ / iterations));
            const DisplacementField trial = fieldWith(change);
            std::vector<float> slope = metric.slopeAt(affine, trial);
            addStiffness(slope, trial);
            return smoothed(std::move(slope), grid, sigmaMm);
        };
        field = fieldWith(ascend(field.mm.size(), slopeAt, {spacingMm, spacingMm / 50, iterations}));
    }
    return field.thinned(keptNodes);
}

}  // namespace limn::io::registration
