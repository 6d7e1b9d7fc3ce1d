#pragma once

#include "engine/learn/runtime/kernels/Patch.h"

// Sliding-window inference: cutting a window out of a volume, and blending its logits back.
namespace limn::learn {

/// What an image holds beyond the volume. It should be what the network saw there in training.
enum class Padding : std::uint8_t { Edge, Zero };

/// Beyond the volume the mask is empty.
struct CutWindow {
    VolumeView source;  ///< Its parts are the mask, if it has any.
    Size3 corner, size;
    float* image;
    std::uint8_t* mask;
    Padding padding = Padding::Edge;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const Size3 n = source.size;
        const int y = corner.y + row % size.y, z = corner.z + row / size.y;
        const std::int64_t from = n.nearest(vec(0, y, z)), to = size.rowStart(row);
        const bool within = y >= 0 && y < n.y && z >= 0 && z < n.z;
        const int width = size.x, shift = corner.x;
        const int begin = std::max(-shift, 0), end = std::min(width, n.x - shift);
        const float inside = within || padding == Padding::Edge ? 1 / intensitySteps : 0;
        const float beyond = padding == Padding::Edge ? inside : 0;
        for (int channel = 0; channel < source.channels; ++channel) {
            const std::int16_t* __restrict in = source.image + channel * n.voxels() + from;
            float* __restrict out = image + channel * size.voxels() + to;
            for (int x = lanes.first(); x < std::min(begin, width); x += Lanes::count)
                out[x] = beyond * static_cast<float>(in[0]);
            for (int x = begin + lanes.first(); x < end; x += Lanes::count)
                out[x] = inside * static_cast<float>(in[x + shift]);
            for (int x = std::max(end, 0) + lanes.first(); x < width; x += Lanes::count)
                out[x] = beyond * static_cast<float>(in[n.x - 1]);
        }
        if (source.parts == nullptr || !within)
            for (int x = lanes.first(); x < width; x += Lanes::count) mask[to + x] = 0;
        else
            for (int x = lanes.first(); x < width; x += Lanes::count)
                mask[to + x] = x >= begin && x < end ? source.parts[from + shift + x] : 0;
    }
};

/// Sums over a few consecutive planes of a volume. A finished plane's place goes to a later one.
struct PlaneRing {
    float* sums;  ///< Each class's weighted logits, and then the weights.
    Size3 size;   ///< Along x, across, and the number of planes.
    int axis;     ///< The volume's axis along which planes follow each other: 1 or 2.
    int classes;

    [[nodiscard]] LIMN_SHARED float* row(int target, int across, int plane) const {
        return sums + target * size.voxels() + size.offset(0, across, plane % size.z);
    }
};

/// Adds a window's weighted logits to the sums.
struct BlendWindow {
    const float* logits;
    const float* profiles;  ///< The factors of a voxel's weight, for each x, then each y, then each z.
    Size3 corner, size, volume;
    PlaneRing ring;
    float leastWeight = 1e-3F;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const int y = row % size.y, z = row / size.y;
        const Size3 at{corner.x, corner.y + y, corner.z + z};
        if (at.y < 0 || at.y >= volume.y || at.z < 0 || at.z >= volume.z) return;
        const float* __restrict profile = profiles;
        const float factor = profile[size.x + y] * profile[size.x + size.y + z];
        const int begin = std::max(-at.x, 0) + lanes.first(), end = std::min(int{size.x}, volume.x - at.x);
        for (int target = 0; target < ring.classes; ++target) {
            float* __restrict out = ring.row(target, at[3 - ring.axis], at[ring.axis]);
            const float* __restrict in = logits + target * size.voxels() + size.rowStart(row);
            for (int x = begin; x < end; x += Lanes::count)
                out[at.x + x] += greater(factor * profile[x], leastWeight) * in[x];
        }
        float* __restrict weights = ring.row(ring.classes, at[3 - ring.axis], at[ring.axis]);
        for (int x = begin; x < end; x += Lanes::count) weights[at.x + x] += greater(factor * profile[x], leastWeight);
    }
};

/// Takes finished planes out of the ring as blended logits, and leaves zeros in their place.
struct FinishBlend {
    PlaneRing ring;
    int first;
    Size3 size;  ///< The ring's, but for the number of planes.
    float* logits;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const int across = row % size.y, plane = first + row / size.y;
        float* __restrict weights = ring.row(ring.classes, across, plane);
        for (int target = 0; target < ring.classes; ++target) {
            float* __restrict sums = ring.row(target, across, plane);
            float* __restrict out = logits + target * size.voxels() + size.rowStart(row);
            for (int x = lanes.first(); x < size.x; x += Lanes::count) {
                out[x] = sums[x] / weights[x];
                sums[x] = 0;
            }
        }
        for (int x = lanes.first(); x < size.x; x += Lanes::count) weights[x] = 0;
    }
};

}  // namespace limn::learn
