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

}  // namespace limn::learn
