#pragma once

#include "engine/learn/runtime/kernels/Kernel.h"

// The optimiser's element-wise work, over flat arrays of all the weights.
namespace limn::learn {

/// Cuts a flat array into rows.
struct Flat {
    static constexpr int width = 2048;
    std::int64_t count;

    [[nodiscard]] int rows() const { return static_cast<int>((count + width - 1) / width); }
    [[nodiscard]] LIMN_SHARED int lengthOf(int row) const {
        const std::int64_t left = count - std::int64_t{row} * width;
        return left < width ? static_cast<int>(left) : width;
    }
    template <class Lanes, class Work>
    LIMN_SHARED void each(int row, Lanes lanes, const Work& work) const {
        const std::int64_t start = std::int64_t{row} * width, end = start + lengthOf(row);
        for (std::int64_t index = start + lanes.first(); index < end; index += Lanes::count) work(index);
    }
};

struct SumSquares {
    const float* values;
    Flat flat;
    float* table;

    [[nodiscard]] int rows() const { return flat.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        float sum = 0;
        flat.each(row, lanes, [&](std::int64_t index) { sum += values[index] * values[index]; });
        sum = lanes.sum(sum);
        if (lanes.first() == 0) table[row] = sum;
    }
};

/// Lives on the device, so that an overflow is dealt with there and the host never waits to hear of it.
struct GradientControl {
    float lossScale = 1;
    float squaredNorm = 0;
    float factor = 0;  ///< Undoes the loss scale, and may clip the norm to 1. It is 0 if the gradient overflowed.
    float cleanSteps = 0;
    float skippedSteps = 0;  ///< In a row.
};

struct ControlGradient {
    static constexpr float stepsToDouble = 500;

    GradientControl* control;
    bool adaptScale;
    bool clips = true;

    [[nodiscard]] static int rows() { return 1; }
    template <class Lanes>
    LIMN_SHARED void operator()(int /*row*/, Lanes lanes) const {
        if (lanes.first() != 0) return;
        GradientControl& state = *control;
        const bool finite = state.squaredNorm < 3e38F;
        state.factor = finite ? 1 / greater(state.lossScale, clips ? std::sqrt(state.squaredNorm) : 0) : 0;
        state.skippedSteps = finite ? 0 : state.skippedSteps + 1;
        if (!adaptScale) return;
        state.cleanSteps = finite ? state.cleanSteps + 1 : 0;
        if (!finite) state.lossScale = greater(state.lossScale / 2, 1);
        if (state.cleanSteps >= stepsToDouble) {
            state.lossScale = lesser(state.lossScale * 2, 1 << 24);
            state.cleanSteps = 0;
        }
    }
};

/// Turns a gradient, in place, into its Nesterov look-ahead, or into no step at all if it overflowed.
struct MomentumStep {
    float *gradient, *momentum;
    Flat flat;
    const GradientControl* control;
    float beta;

    [[nodiscard]] int rows() const { return flat.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const float factor = control->factor;
        if (factor <= 0) {
            flat.each(row, lanes, [&](std::int64_t index) { gradient[index] = 0; });
            return;
        }
        flat.each(row, lanes, [&](std::int64_t index) {
            const float slope = gradient[index] * factor;
            momentum[index] = beta * momentum[index] + slope;
            gradient[index] = slope + beta * momentum[index];
        });
    }
};

/// One output's weights: where they lie in the flat array, and in a padded batch of layers.
struct PackedRow {
    int flatAt, packedAt, length;
};

struct PackRows {
    const float* values;
    const PackedRow* table;
    int count;
    float* packed;

    [[nodiscard]] int rows() const { return count; }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const PackedRow at = table[row];
        for (int i = lanes.first(); i < at.length; i += Lanes::count) packed[at.packedAt + i] = values[at.flatAt + i];
    }
};

struct ApplyPackedRows {
    const float* steps;
    const PackedRow* table;
    int count;
    float* weights;
    float keep, rate;

    [[nodiscard]] int rows() const { return count; }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const PackedRow at = table[row];
        for (int i = lanes.first(); i < at.length; i += Lanes::count)
            weights[at.flatAt + i] = keep * weights[at.flatAt + i] - rate * steps[at.packedAt + i];
    }
};

struct AdamStep {
    static constexpr float beta1 = 0.9F;

    float* weights;
    const float* gradient;
    float *momentum, *variance;
    Flat flat;
    const GradientControl* control;
    float rate;  ///< With both bias corrections.
    float beta2 = 0.99F, epsilon = 1e-9F;

    [[nodiscard]] int rows() const { return flat.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const float factor = control->factor;
        if (factor <= 0) return;
        flat.each(row, lanes, [&](std::int64_t index) {
            const float slope = gradient[index] * factor;
            momentum[index] = beta1 * momentum[index] + (1 - beta1) * slope;
            variance[index] = beta2 * variance[index] + (1 - beta2) * slope * slope;
            weights[index] -= rate * momentum[index] / (std::sqrt(variance[index]) + epsilon);
        });
    }
};

/// Moves a running average towards the weights.
struct AverageStep {
    float* average;
    const float* weights;
    Flat flat;
    float share;

    [[nodiscard]] int rows() const { return flat.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        flat.each(row, lanes, [&](std::int64_t index) { average[index] += share * (weights[index] - average[index]); });
    }
};

}  // namespace limn::learn
