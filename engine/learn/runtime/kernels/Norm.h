#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "engine/learn/runtime/kernels/Kernel.h"

// A norm, the addition of a shortcut and a leaky ReLU over channels-last values, in two passes each way.
namespace limn::learn {

/// bfloat16's bits.
struct Brain16 {
    std::uint16_t bits;
};

LIMN_SHARED inline float widened(float value) { return value; }
LIMN_SHARED inline float widened(Brain16 value) {
    const std::uint32_t bits = std::uint32_t{value.bits} << 16;
    float wide = 0;
    memcpy(&wide, &bits, sizeof wide);
    return wide;
}
LIMN_SHARED inline void store(float& to, float value) { to = value; }
LIMN_SHARED inline void store(Brain16& to, float value) {
    std::uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const std::uint32_t rounded = bits + 0x7FFF + (bits >> 16 & 1);
    to.bits = static_cast<std::uint16_t>(((bits & 0x7FFFFFFF) > 0x7F800000 ? bits : rounded) >> 16);
}

/// Cuts (sample, voxel, channel) values into rows of a few voxels, and a row into blocks of channels.
struct FeatureRows {
    static constexpr int length = 128;
    int samples, channels;
    std::int64_t voxels;

    [[nodiscard]] LIMN_SHARED int perSample() const { return static_cast<int>((voxels + length - 1) / length); }
    [[nodiscard]] int rows() const { return samples * perSample(); }

    struct Block {
        std::int64_t begin, end;  ///< Of its first channel's values, which lie `channels` apart.
        int channel;              ///< In a (sample, channel) table.
        std::int64_t sums;        ///< In a (row, channel) table.
    };

    /// Calls `kernel.block<Width>`. A lone lane takes many channels at once, which is what vectorises.
    template <class Lanes, class Kernel>
    LIMN_SHARED void each(int row, Lanes lanes, const Kernel& kernel) const {
        constexpr int width = Lanes::count == 1 ? 16 : 1;
        const int sample = row / perSample();
        const std::int64_t first = std::int64_t{row % perSample()} * length;
        const std::int64_t begin = (sample * voxels + first) * channels;
        const std::int64_t end = begin + (first + length < voxels ? length : voxels - first) * channels;
        const auto at = [&](int channel) {
            return Block{begin + channel, end, sample * channels + channel, std::int64_t{row} * channels + channel};
        };
        int channel = lanes.first();
        for (; channel + width <= channels; channel += width * Lanes::count) kernel.template block<width>(at(channel));
        for (; channel < channels; channel += Lanes::count) kernel.template block<1>(at(channel));
    }
};

/// What goes into the leaky ReLU is `values * scale + shift + shortcut`.
template <class Value>
struct NormTerms {
    FeatureRows layout;
    const Value* values;
    const Value* shortcut;  ///< Counts `shortcutShare` times. Without one, the values stand in at a share of 0.
    float shortcutShare;
    const float *scale, *shift;  ///< (sample, channel)
    const float* leak;

    [[nodiscard]] LIMN_SHARED float sumAt(std::int64_t at, int channel) const {
        return widened(values[at]) * scale[channel] + shift[channel] + shortcutShare * widened(shortcut[at]);
    }
};

template <class Value>
struct SumMoments {
    FeatureRows layout;
    const Value* values;
    float *sums, *squares;  ///< (row, channel)

    [[nodiscard]] int rows() const { return layout.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        layout.each(row, lanes, *this);
    }
    template <int Width>
    LIMN_SHARED void block(FeatureRows::Block part) const {
        std::array<float, Width> sum{}, square{};
        for (std::int64_t at = part.begin; at < part.end; at += layout.channels) {
            LIMN_AS_VECTOR
            for (int i = 0; i < Width; ++i) {
                const float value = widened(values[at + i]);
                sum[i] += value;
                square[i] += value * value;
            }
        }
        for (int i = 0; i < Width; ++i) sums[part.sums + i] = sum[i], squares[part.sums + i] = square[i];
    }
};

template <class Value>
struct ApplyNorm {
    NormTerms<Value> terms;
    Value* results;  ///< May be the values themselves.

    [[nodiscard]] int rows() const { return terms.layout.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        terms.layout.each(row, lanes, *this);
    }
    template <int Width>
    LIMN_SHARED void block(FeatureRows::Block part) const {
        const float leak = *terms.leak;
        for (std::int64_t at = part.begin; at < part.end; at += terms.layout.channels) {
            LIMN_AS_VECTOR
            for (int i = 0; i < Width; ++i) {
                const float sum = terms.sumAt(at + i, part.channel + i);
                store(results[at + i], sum * (sum > 0 ? 1 : leak));
            }
        }
    }
};

/// The slope that gets back through the leaky ReLU, and what the norm and the leak need to know of it.
template <class Value>
struct SumSlopes {
    NormTerms<Value> terms;
    const Value* slopes;
    Value* through;
    float *sums, *products, *ofLeak;  ///< (row, channel). The products are with the values.

    [[nodiscard]] int rows() const { return terms.layout.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        terms.layout.each(row, lanes, *this);
    }
    template <int Width>
    LIMN_SHARED void block(FeatureRows::Block part) const {
        const float leak = *terms.leak;
        std::array<float, Width> sum{}, product{}, leaked{};
        for (std::int64_t at = part.begin; at < part.end; at += terms.layout.channels) {
            LIMN_AS_VECTOR
            for (int i = 0; i < Width; ++i) {
                const float input = terms.sumAt(at + i, part.channel + i), slope = widened(slopes[at + i]);
                const float passed = slope * (input > 0 ? 1 : leak);
                sum[i] += passed;
                product[i] += passed * widened(terms.values[at + i]);
                leaked[i] += slope * lesser(input, 0);
                store(through[at + i], passed);
            }
        }
        for (int i = 0; i < Width; ++i)
            sums[part.sums + i] = sum[i], products[part.sums + i] = product[i], ofLeak[part.sums + i] = leaked[i];
    }
};

/// The slope in the values, which also move their own mean and deviation: a sum of three terms.
template <class Value>
struct ReverseNorm {
    FeatureRows layout;
    const Value *values, *through;
    const float *ofThrough, *ofValue, *constant;  ///< (sample, channel)
    Value* results;                               ///< May be `through` itself.

    [[nodiscard]] int rows() const { return layout.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        layout.each(row, lanes, *this);
    }
    template <int Width>
    LIMN_SHARED void block(FeatureRows::Block part) const {
        for (std::int64_t at = part.begin; at < part.end; at += layout.channels) {
            LIMN_AS_VECTOR
            for (int i = 0; i < Width; ++i) {
                const int channel = part.channel + i;
                store(results[at + i], widened(through[at + i]) * ofThrough[channel] +
                                           widened(values[at + i]) * ofValue[channel] + constant[channel]);
            }
        }
    }
};

}  // namespace limn::learn
