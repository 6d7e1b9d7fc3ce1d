#pragma once

#include <type_traits>

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// Cached intensities are 16-bit fixed point, with this many steps to one unit.
inline constexpr float intensitySteps = 2048;

/// A volume on the network's grid, in a device's memory.
struct VolumeView {
    const std::int16_t* image = nullptr;  ///< Channel after channel.
    const std::uint8_t* parts = nullptr;  ///< Which structure each voxel belongs to.
    Size3 size;
    int channels = 1;

    /// Over one block of memory, with the parts after the image.
    [[nodiscard]] static VolumeView over(const void* block, Size3 size, int channels) {
        const auto* image = static_cast<const std::int16_t*>(block);
        return {image, reinterpret_cast<const std::uint8_t*>(image + channels * size.voxels()), size, channels};
    }
    [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>((2 * channels + 1) * size.voxels()); }
};

/// Random changes of intensity that need no knowledge of the scan. The defaults change nothing.
struct Shading {
    float gain = 1, offset = 0;
    float curve = 0;  ///< Stretches one end of the range and squeezes the other: a gamma for values with no true zero.
    Ripple bias{};    ///< Added.
    float noise = 0;
    std::uint32_t seed = 0;

    LIMN_SHARED float operator()(float value, Vec3 at, std::uint32_t index) const {
        const float curved = value + curve * value * value / (1 + std::fabs(value));
        return curved * gain + offset + bias(at) + noise * randomNormal(seed, index);
    }
};

struct ShadePatch {
    Size3 size;
    int channels;
    Shading shading;
    float* image;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const int y = row % size.y, z = row / size.y;
        for (int channel = 0; channel < channels; ++channel) {
            const std::int64_t first = channel * size.voxels() + size.rowStart(row);
            for (int x = lanes.first(); x < size.x; x += Lanes::count)
                image[first + x] = shading(image[first + x], vec(x, y, z), static_cast<std::uint32_t>(first) + x);
        }
    }
};

/// Cuts a patch out of a volume, mirrored, turned, scaled and warped in one resampling pass, and shades it.
/// Beyond the volume the image repeats its edge.
struct SamplePatch {
    VolumeView source;
    Size3 size;
    Vec3 origin;  ///< Where the patch's first voxel lies in the volume.
    Axes axes;
    Warp warp;
    Shading shading;
    float* image;
    std::uint8_t* parts;
    /// If `source` is only a box of the volume, where it starts. The patch is the same, to the last bit.
    Size3 corner{};

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        // A lone lane takes a run of voxels through each stage in turn, so that all but the fetching vectorises.
        constexpr int length = Lanes::count == 1 ? 64 : 1;
        for (int x = lanes.first(); x < size.x; x += length * Lanes::count) {
            Run<length> run;
            run.count = size.x - x < length ? size.x - x : length;
            locate(run, x, row % size.y, row / size.y);
            const std::int64_t to = size.rowStart(row) + x;
            for (int channel = 0; channel < source.channels; ++channel) {
                fetch<std::uint32_t>(run, source.image + channel * source.size.voxels());
                blendImage(run, image + channel * size.voxels() + to);
            }
            fetch<std::uint16_t>(run, source.parts);
            blendParts(run, parts + to);
        }
        ShadePatch{size, source.channels, shading, image}(row, lanes);
    }

    template <int Length>
    struct Run {
        int count;
        std::array<int, Length> first, dy, dz;  ///< The offset of a cell's first voxel, and the steps to the others.
        std::array<int, Length> atEnd, outside;
        std::array<float, Length> x, y, z;                       ///< Where in its cell the point lies.
        std::array<std::array<std::uint32_t, Length>, 4> pairs;  ///< A cell's four edges along x.

        /// Trilinear. `valueOf` is given the bits of one of the cell's voxels, in its lowest `Bits`.
        template <int Bits, class Value>
        [[nodiscard]] LIMN_SHARED float blend(int n, const Value& valueOf) const {
            const auto mix = [](float a, float b, float share) { return a + (b - a) * share; };
            const auto line = [&](int edge) {
                return mix(valueOf(pairs[edge][n] >> (atEnd[n] * Bits)), valueOf(pairs[edge][n] >> Bits), x[n]);
            };
            return mix(mix(line(0), line(1), y[n]), mix(line(2), line(3), y[n]), z[n]);
        }
    };

    template <int Length>
    LIMN_SHARED void locate(Run<Length>& run, int x, int y, int z) const {
        const Size3 n = source.size;
        const Vec3 low = vec(corner.x, corner.y, corner.z);
        const Vec3 last = vec(corner.x + n.x - 1, corner.y + n.y - 1, corner.z + n.z - 1);
        for (int index = 0; index < run.count; ++index) {
            const Vec3 at = origin + axes * warp(vec(x + index, y, z));
            const Vec3 in{bounded(at.x, low.x, last.x), bounded(at.y, low.y, last.y), bounded(at.z, low.z, last.z)};
            const int i = static_cast<int>(in.x), j = static_cast<int>(in.y), k = static_cast<int>(in.z);
            const Vec3 t = in - vec(i, j, k), beyond = at - in;
            const int atEnd = i - corner.x + 1 == n.x && n.x > 1 ? 1 : 0;
            run.first[index] = ((k - corner.z) * n.y + j - corner.y) * n.x + i - corner.x - atEnd;
            run.dy[index] = j - corner.y + 1 < n.y ? n.x : 0;
            run.dz[index] = k - corner.z + 1 < n.z ? n.x * n.y : 0;
            run.atEnd[index] = atEnd;
            run.outside[index] =
                greater(std::fabs(beyond.x), greater(std::fabs(beyond.y), std::fabs(beyond.z))) > 0.5F ? 1 : 0;
            run.x[index] = t.x;
            run.y[index] = t.y;
            run.z[index] = t.z;
        }
    }

    /// Two neighbours along x come in one load. At the end of a row they are the last two, and only the second counts.
    template <class Pair, int Length, class Voxel>
    LIMN_SHARED void fetch(Run<Length>& run, const Voxel* voxels) const {
        const auto fetchWith = [&](const auto& pairAt) {
            for (int n = 0; n < run.count; ++n) {
                const Voxel* first = voxels + run.first[n];
                run.pairs[0][n] = pairAt(first);
                run.pairs[1][n] = pairAt(first + run.dy[n]);
                run.pairs[2][n] = pairAt(first + run.dz[n]);
                run.pairs[3][n] = pairAt(first + run.dy[n] + run.dz[n]);
            }
        };
        if (source.size.x > 1)
            fetchWith([](const Voxel* at) {
                Pair pair = 0;
                memcpy(&pair, at, sizeof pair);
                return pair;
            });
        else
            fetchWith([](const Voxel* at) {
                return static_cast<std::make_unsigned_t<Voxel>>(*at) * (1U + (1U << 8 * sizeof(Voxel)));
            });
    }

    template <int Length>
    LIMN_SHARED static void blendImage(const Run<Length>& run, float* __restrict out) {
        const auto valueOf = [](std::uint32_t bits) { return static_cast<float>(static_cast<int>(bits << 16) >> 16); };
        for (int n = 0; n < run.count; ++n) out[n] = run.template blend<16>(n, valueOf) / intensitySteps;
    }

    /// The nearest voxel's part, unless the opposite corner's outweighs it: nearest alone leaves ragged outlines.
    template <int Length>
    LIMN_SHARED static void blendParts(Run<Length>& run, std::uint8_t* __restrict out) {
        for (int n = 0; n < run.count; ++n) {
            const std::uint32_t p0 = run.pairs[0][n], p1 = run.pairs[1][n], p2 = run.pairs[2][n], p3 = run.pairs[3][n];
            const int first = 8 * run.atEnd[n];
            const bool x = run.x[n] > 0.5F, y = run.y[n] > 0.5F, z = run.z[n] > 0.5F;
            const std::uint32_t lowNear = y ? p1 : p0, lowFar = y ? p0 : p1, highNear = y ? p3 : p2,
                                highFar = y ? p2 : p3;
            const std::uint32_t near = ((z ? highNear : lowNear) >> (x ? 8 : first)) & 255;
            const std::uint32_t far = ((z ? lowFar : highFar) >> (x ? first : 8)) & 255;
            const float lead = run.template blend<8>(n, [&](std::uint32_t bits) {
                return static_cast<float>(int{(bits & 255) == near} - int{(bits & 255) == far});
            });
            const std::uint32_t part = lead >= 0 ? near : far;
            run.outside[n] = run.outside[n] != 0 ? int{outsideScan} : static_cast<int>(part);
        }
        for (int n = 0; n < run.count; ++n) out[n] = static_cast<std::uint8_t>(run.outside[n]);
    }
};

/// Copies a box of a volume. On CUDA the volume may be in pinned memory, and only the box crosses the bus.
struct CopyBox {
    VolumeView source;
    Size3 corner, size;
    std::int16_t* image;
    std::uint8_t* parts;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const std::int64_t from = source.size.offset(corner.x, corner.y + row % size.y, corner.z + row / size.y);
        const auto copy = [&](const auto* __restrict in, auto* __restrict out) {
            for (int x = lanes.first(); x < size.x; x += Lanes::count) out[x] = in[x];
        };
        for (int channel = 0; channel < source.channels; ++channel)
            copy(source.image + channel * source.size.voxels() + from,
                 image + channel * size.voxels() + size.rowStart(row));
        copy(source.parts + from, parts + size.rowStart(row));
    }
};

/// Says which class each part of a volume counts as.
using ClassTable = std::array<std::uint8_t, 256>;

struct ClassifyParts {
    const std::uint8_t* parts;
    Size3 size;
    ClassTable classOf;
    std::uint8_t* classes;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const std::int64_t start = size.rowStart(row);
        for (int x = lanes.first(); x < size.x; x += Lanes::count) classes[start + x] = classOf[parts[start + x]];
    }
};

}  // namespace limn::learn
