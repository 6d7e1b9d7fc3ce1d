#pragma once

#include "engine/learn/runtime/kernels/Clicks.h"

namespace limn::learn {

/// Writes the inputs that follow the image: a guidance channel for each class, the background first, and then a mask
/// channel for each label. A click is a peak of (1 - r / reach)^2; where two overlap, the higher counts.
struct StampPrompts {
    const Click* clicks;
    int clickCount;
    const std::uint8_t* mask;  ///< Null for an empty one.
    Size3 size;
    int classes;
    float* channels;
    float reach = 8;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const std::int64_t start = size.rowStart(row);
        for (int channel = 0; channel < 2 * classes - 1; ++channel) {
            float* __restrict out = channels + channel * size.voxels() + start;
            const int label = channel - classes + 1;
            if (label > 0 && mask != nullptr)
                for (int x = lanes.first(); x < size.x; x += Lanes::count) out[x] = mask[start + x] == label ? 1 : 0;
            else
                for (int x = lanes.first(); x < size.x; x += Lanes::count) out[x] = 0;
        }
        for (int index = 0; index < clickCount; ++index) {
            const Click click = clicks[index];
            const Vec3 across = vec(0, row % size.y - click.y, row / size.y - click.z);
            const float away = across.dot(across);
            if (click.target < 0 || away >= reach * reach) continue;
            float* out = channels + click.target * size.voxels() + start;
            for (int x = lanes.first(); x < size.x; x += Lanes::count) {
                const auto along = static_cast<float>(x - click.x);
                const float height = greater(0, 1 - std::sqrt(away + along * along) / reach);
                out[x] = greater(out[x], height * height);
            }
        }
    }
};

// Intensities relative to the object, in units of the window's own contrast, so that a network needs to know nothing
// of the modality. MeasureContrast, SumColumns and RelateIntensity run in that order.
enum ContrastSum : std::uint8_t { Sum, Squares, ObjectSum, ObjectWeight, GrainSum, GrainWeight, ContrastSums };

struct MeasureContrast {
    const float *image, *includeGuidance, *mask;
    Size3 size;
    float* table;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const std::int64_t start = size.rowStart(row), plane = size.offset(0, 0, 1);
        const std::int64_t dy = row % size.y == 0 ? size.x : -size.x, dz = row < size.y ? plane : -plane;
        const float pivot = image[size.nearest(size.centre())];
        float sum = 0, squares = 0, object = 0, objectWeight = 0, grain = 0, grainWeight = 0;
        for (int x = lanes.first(); x < size.x; x += Lanes::count) {
            const std::int64_t at = start + x;
            const float value = image[at] - pivot, guidance = includeGuidance[at];
            const float core = guidance * guidance * guidance;
            const float inObject = core * core + 0.01F * mask[at], nearObject = guidance + 0.05F * mask[at];
            sum += value;
            squares += value * value;
            object += inObject * value;
            objectWeight += inObject;
            grain += nearObject * (std::fabs(image[at + dy] - image[at]) + std::fabs(image[at + dz] - image[at]));
            grainWeight += nearObject;
        }
        const std::array<float, ContrastSums> sums{sum, squares, object, objectWeight, grain, grainWeight};
        for (int column = 0; column < ContrastSums; ++column) {
            const float total = lanes.sum(sums[column]);
            if (lanes.first() == 0) table[column * size.rows() + row] = total;
        }
    }
};

/// Writes two channels: the difference from the object against the grain near it, and against the whole window.
struct RelateIntensity {
    const float *image, *sums;
    Size3 size;
    float* channels;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const auto count = static_cast<float>(size.voxels());
        const float object = sums[ObjectSum] / (sums[ObjectWeight] + 1e-6F);
        const float spread = (sums[Squares] - 2 * object * sums[Sum]) / count + object * object;
        const float coarse = std::sqrt(greater(spread, 0)) + 1e-20F;
        const float fine = sums[GrainSum] / (sums[GrainWeight] + 1e-6F) + 0.02F * coarse;
        const float reference = object + image[size.nearest(size.centre())];
        const float* __restrict in = image + size.rowStart(row);
        float* __restrict out = channels + size.rowStart(row);
        for (int x = lanes.first(); x < size.x; x += Lanes::count) {
            const float difference = in[x] - reference;
            out[x] = 2 * difference / (std::fabs(difference) + fine);
            out[size.voxels() + x] = 3 * difference / (std::fabs(difference) + 2 * coarse);
        }
    }
};

}  // namespace limn::learn
