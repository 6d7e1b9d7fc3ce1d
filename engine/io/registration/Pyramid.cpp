#include "engine/io/registration/Pyramid.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/core/registration/Affine.h"
#include "engine/io/file/Parallel.h"
#include "engine/io/registration/Register.h"

namespace limn::io::registration {
namespace {

std::vector<float> gaussian(double sigma) {
    const auto radius = static_cast<int>(std::ceil(2.5 * sigma));
    std::vector<float> weights;
    for (int n = -radius; n <= radius; ++n)
        weights.push_back(static_cast<float>(std::exp(-n * n / (2 * sigma * sigma))));
    const float sum = std::accumulate(weights.begin(), weights.end(), 0.0F);
    for (float& weight : weights) weight /= sum;
    return weights;
}

int mirrored(int index, int size) {
    const int within = (index % (2 * size) + 2 * size) % (2 * size);
    return within < size ? within : 2 * size - 1 - within;
}

}  // namespace

double sizeMm(const Grid& grid) { return std::cbrt(grid.voxelVolumeMm3() * static_cast<double>(grid.voxelCount())); }

double spacingFor(const Grid& grid, double voxels) { return sizeMm(grid) / std::cbrt(voxels); }

Image reduced(const Image& image, const Spans& unmeasured, double spacingMm, const std::stop_token& stop) {
    constexpr int fewestVoxels = 4;
    const Grid& from = image.grid;
    Grid grid = from;
    VoxelIndex block, first;
    Affine::Vector origin{};
    for (int axis = 0; axis < 3; ++axis) {
        const double most = std::max(1, from.size[axis] / fewestVoxels);
        block[axis] = static_cast<int>(std::clamp(std::round(spacingMm / from.spacingMm[axis]), 1.0, most));
        first[axis] = from.size[axis] % block[axis] / 2;
        grid.size[axis] /= block[axis];
        grid.spacingMm[axis] *= block[axis];
        origin[axis] = first[axis] + (block[axis] - 1) / 2.0;
    }
    origin = Affine::placing(from)(origin);
    grid.origin = {origin[0], origin[1], origin[2]};

    Image result{.grid = grid, .voxels = std::vector<float>(grid.voxelCount())};
    inParallel(grid.size[2], [&](std::size_t slice) {
        throwIfCancelled(stop);
        const auto k = static_cast<int>(slice);
        // Whole rows are added first, which the compiler vectorises.
        std::vector<float> values(from.size[0]), sums(values.size()), counts(values.size());
        for (int j = 0; j < grid.size[1]; ++j) {
            std::ranges::fill(sums, 0);
            std::ranges::fill(counts, 0);
            forEachVoxel({{0, j * block.j, k * block.k}, {1, (j + 1) * block.j, (k + 1) * block.k}}, [&](VoxelIndex v) {
                const Span row = Span::of({0, first.j + v.j, first.k + v.k}, from);
                std::copy_n(&image.voxels[row.offset(from)], values.size(), values.begin());
                for (const Span gap : std::ranges::equal_range(unmeasured, row.row, {}, &Span::row))
                    std::fill_n(&values[gap.begin], gap.length(), NAN);
                for (std::size_t i = 0; i < values.size(); ++i) {
                    sums[i] += std::isnan(values[i]) ? 0 : values[i];
                    counts[i] += std::isnan(values[i]) ? 0 : 1;
                }
            });
            for (int i = 0; i < grid.size[0]; ++i) {
                const auto total = [&](const std::vector<float>& row) {
                    const auto begin = row.begin() + first.i + i * block.i;
                    return std::accumulate(begin, begin + block.i, 0.0F);
                };
                const float count = total(counts);
                const bool isMeasured = 2 * count > static_cast<float>(block.i * block.j * block.k);
                result.voxels[grid.offsetOf({i, j, k})] = isMeasured ? total(sums) / count : NAN;
            }
        }
    });
    return result;
}

Image equalised(Image image) {
    // A prime stride wraps round the volume without keeping step with its rows.
    constexpr std::size_t samples = 1 << 13, stride = 2'654'435'761, steps = 64;
    std::vector<float> sorted(samples);
    for (std::size_t n = 0; n < samples; ++n) sorted[n] = image.voxels[n * stride % image.voxels.size()];
    std::erase_if(sorted, [](float value) { return std::isnan(value); });
    if (sorted.empty()) return image;
    std::ranges::sort(sorted);
    const std::size_t last = sorted.size() - 1, outliers = last / 1000;
    // A value that fills much of the scan, such as that of air, takes one step and no more.
    std::vector<float> knots;
    for (std::size_t step = 0; step <= steps; ++step)
        knots.push_back(sorted[std::clamp(step * last / steps, outliers, last - outliers)]);
    knots.erase(std::ranges::unique(knots).begin(), knots.end());

    if (knots.size() == 1) return image;
    image.max = 1;
    constexpr float flatness = 0.8F;
    const float low = knots.front(), high = knots.back();
    for (float& value : image.voxels) {
        if (std::isnan(value)) continue;
        value = std::clamp(value, low, high);
        const auto below = std::upper_bound(knots.begin(), knots.end() - 1, value) - 1;
        const float rank = static_cast<float>(below - knots.begin()) + (value - below[0]) / (below[1] - below[0]);
        value = std::lerp((value - low) / (high - low), rank / static_cast<float>(knots.size() - 1), flatness);
    }
    return image;
}

Image levelOf(const Image& image, double spacingMm, const std::stop_token& stop) {
    return blurred(reduced(image, {}, spacingMm, stop), spacingMm / 2);
}

Image blurred(Image image, double sigmaMm) {
    std::vector<float> sums = image.voxels, weights(sums.size(), 1);
    for (std::size_t n = 0; n < sums.size(); ++n)
        if (std::isnan(sums[n])) sums[n] = weights[n] = 0;
    inParallel(2, [&](std::size_t n) { smooth(n == 0 ? sums : weights, image.grid, sigmaMm); });
    for (std::size_t n = 0; n < sums.size(); ++n)
        if (!std::isnan(image.voxels[n])) image.voxels[n] = sums[n] / weights[n];
    return image;
}

void smooth(std::span<float> values, const Grid& grid, double sigmaMm) {
    std::vector<float> padded;
    std::size_t stride = 1;
    for (int axis = 0; axis < 3; stride *= grid.size[axis++]) {
        const std::vector<float> weights = gaussian(sigmaMm / grid.spacingMm[axis]);
        const int size = grid.size[axis], radius = static_cast<int>(weights.size() / 2);
        const std::size_t length = stride * size;
        padded.resize(stride * (size + 2 * radius));
        for (float* part = values.data(); part != values.data() + values.size(); part += length) {
            std::copy_n(part, length, &padded[stride * radius]);
            for (int n = 0; n < radius; ++n)
                for (const int outside : {-1 - n, size + n})
                    std::copy_n(part + stride * mirrored(outside, size), stride, &padded[stride * (outside + radius)]);
            std::fill_n(part, length, 0.0F);
            const float* shifted = padded.data();
            for (const float weight : weights) {
                for (std::size_t n = 0; n < length; ++n) part[n] += weight * shifted[n];
                shifted += stride;
            }
        }
    }
}

}  // namespace limn::io::registration
