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

/// Writes the mask, and then three pairs of channels, of which the second holds the clicks for and against the one
/// class. Each click is a given stamp, which fades with every later one.
struct StampPoints {
    static constexpr int reach = 4, channelCount = 7;

    const Click* clicks;
    int clickCount;
    const std::uint8_t* mask;  ///< Null for an empty one.
    Size3 size;
    std::array<float, (reach + 1) * (reach + 1) * (reach + 1)> stamp;  ///< One octant, from its centre on.
    float decay;
    float* channels;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const std::int64_t start = size.rowStart(row);
        for (int channel = 0; channel < channelCount; ++channel)
            for (int x = lanes.first(); x < size.x; x += Lanes::count)
                channels[channel * size.voxels() + start + x] =
                    channel == 0 && mask != nullptr && mask[start + x] == 1 ? 1 : 0;
        float strength = 1;
        for (int index = clickCount - 1; index >= 0; --index, strength *= decay) {
            const Click click = clicks[index];
            const int y = std::abs(row % size.y - click.y), z = std::abs(row / size.y - click.z);
            if (click.target < 0 || y > reach || z > reach) continue;
            float* out = channels + (click.target == 1 ? 3 : 4) * size.voxels() + start;
            for (int x = lanes.first(); x < size.x; x += Lanes::count)
                if (const int along = std::abs(x - click.x); along <= reach)
                    out[x] = greater(out[x], strength * stamp[(z * (reach + 1) + y) * (reach + 1) + along]);
        }
    }
};

}  // namespace limn::learn
