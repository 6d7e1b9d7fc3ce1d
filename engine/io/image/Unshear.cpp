#include "engine/io/image/Unshear.h"

#include <algorithm>
#include <cmath>

#include "engine/core/geometry/IndexMap.h"
#include "engine/io/file/Limits.h"

namespace limn::io {
namespace {

Grid squared(const Grid& sheared) {
    Grid grid = sheared;
    auto& d = grid.direction;
    for (int axis = 1; axis < 3; ++axis) {
        for (int earlier = 0; earlier < axis; ++earlier) {
            const double along = d[axis] * d[earlier] + d[3 + axis] * d[3 + earlier] + d[6 + axis] * d[6 + earlier];
            for (int row = 0; row < 3; ++row) d[row * 3 + axis] -= along * d[row * 3 + earlier];
        }
        const double length = std::hypot(d[axis], d[3 + axis], d[6 + axis]);
        for (int row = 0; row < 3; ++row) d[row * 3 + axis] /= length;
        grid.spacingMm[axis] *= length;
    }
    const auto [low, high] = IndexMap(sheared, grid).reachOf(sheared.bounds());
    VoxelIndex first;
    for (int axis = 0; axis < 3; ++axis) {
        const auto whole = [](double index) { return static_cast<int>(std::clamp(index, -1e6, 1e6)); };
        first[axis] = whole(std::ceil(low[axis]));
        grid.size[axis] = whole(std::floor(high[axis])) - first[axis] + 1;
    }
    grid.origin = grid.pointAt(first);
    return grid;
}

/// From the neighbours that were measured, of which the nearest is one.
float interpolated(const Image& image, int channel, const IndexMap::Position& at) {
    const Grid& grid = image.grid;
    double sum = 0, weights = 0;
    for (int corner = 0; corner < 8; ++corner) {
        VoxelIndex voxel;
        double weight = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const double index = std::floor(at[axis]) + ((corner >> axis) & 1);
            weight *= 1 - std::abs(at[axis] - index);
            voxel[axis] = std::clamp(static_cast<int>(index), 0, grid.size[axis] - 1);
        }
        if (contains(image.unmeasured, voxel, grid)) continue;
        sum += weight * image.channel(channel)[grid.offsetOf(voxel)];
        weights += weight;
    }
    return static_cast<float>(sum / weights);
}

}  // namespace

Image unsheared(const Image& image) {
    Image result{.grid = squared(image.grid),
                 .channels = image.channels,
                 .min = image.min,
                 .max = image.max,
                 .modality = image.modality,
                 .hasSpacing = image.hasSpacing};
    checkVolumeSize("The image on square axes", result.grid.size, result.channels);
    result.voxels.reserve(result.grid.voxelCount() * result.channels);
    const IndexMap back(result.grid, image.grid);
    for (int channel = 0; channel < image.channels; ++channel)
        for (std::size_t offset = 0; offset < result.grid.voxelCount(); ++offset) {
            const VoxelIndex voxel = result.grid.voxelOf(offset);
            const auto nearest = back.nearest(voxel);
            if (nearest && !contains(image.unmeasured, *nearest, image.grid)) {
                result.voxels.push_back(interpolated(image, channel, back(voxel)));
                continue;
            }
            result.voxels.push_back(nearest ? image.channel(channel)[image.grid.offsetOf(*nearest)] : image.min);
            if (channel == 0) append(result.unmeasured, Span::of(voxel, result.grid));
        }
    return result;
}

}  // namespace limn::io
