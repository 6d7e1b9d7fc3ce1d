#pragma once

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// Says that a voxel of the network's grid belongs to a class.
struct Click {
    static constexpr int none = -1;
    int x = 0, y = 0, z = 0;
    int target = none;

    bool operator==(const Click&) const = default;
};

/// Starts a distance transform of the voxels where a mask is wrong.
struct MarkErrors {
    const std::uint8_t *truth, *mask;
    Size3 size;
    float limit;
    float* errors;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const std::int64_t start = size.rowStart(row);
        for (int x = lanes.first(); x < size.x; x += Lanes::count) {
            const std::uint8_t right = truth[start + x], given = mask[start + x];
            errors[start + x] = right != given && right != outsideScan ? limit : 0;
        }
    }
};

/// How likely a voxel is to be clicked, from its squared depth in an error. A power of the depth favours the
/// deepest voxels alike in errors of any size.
LIMN_SHARED inline float clickWeight(float squaredDepth, float sharpness) {
    return squaredDepth > 0 ? fastExp(sharpness * fastLog(squaredDepth)) : 0;
}

struct WeighRows {
    const float* squaredDepth;
    Size3 size;
    float sharpness;
    float* rowWeights;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const float* depth = squaredDepth + size.rowStart(row);
        float sum = 0;
        for (int x = lanes.first(); x < size.x; x += Lanes::count) sum += clickWeight(depth[x], sharpness);
        sum = lanes.sum(sum);
        if (lanes.first() == 0) rowWeights[row] = sum;
    }
};

/// Draws a row by its weight and then a voxel in it, and clicks that voxel's true class. No error, no click.
/// The depths around the click are cleared, so that the next draw finds another error.
struct DrawClick {
    static constexpr int answered = 4;

    float* squaredDepth;
    const float* rowWeights;
    const std::uint8_t* truth;
    Size3 size;
    float sharpness;
    std::uint32_t seed;
    Click* click;

    [[nodiscard]] static int rows() { return 1; }
    template <class Lanes>
    LIMN_SHARED void operator()(int /*row*/, Lanes lanes) const {
        Click drawn;
        const int row = draw(size.rows(), seed, lanes, [&](int index) { return rowWeights[index]; });
        if (row >= 0) {
            const float* depth = squaredDepth + size.rowStart(row);
            const int x = draw(size.x, ~seed, lanes, [&](int index) { return clickWeight(depth[index], sharpness); });
            drawn = {x, row % size.y, row / size.y, truth[size.rowStart(row) + x]};
            constexpr int side = 2 * answered + 1;
            for (int index = lanes.first(); index < side * side * side; index += Lanes::count) {
                const Vec3 away =
                    vec(index % side - answered, index / side % side - answered, index / side / side - answered);
                if (away.length() <= answered) squaredDepth[size.nearest(vec(drawn.x, drawn.y, drawn.z) + away)] = 0;
            }
        }
        if (lanes.first() == 0) *click = drawn;
    }

    /// A race of exponential clocks: the winner is drawn in proportion to its weight, with no running sum.
    template <class Lanes, class Weight>
    LIMN_SHARED static int draw(int count, std::uint32_t from, Lanes lanes, const Weight& weightOf) {
        float best = 0;
        int winner = -1;
        for (int index = lanes.first(); index < count; index += Lanes::count) {
            const float weight = weightOf(index);
            if (weight <= 0) continue;
            const float speed = weight / (1e-7F - fastLog(randomUniform(from, index)));
            if (speed > best) {
                best = speed;
                winner = index;
            }
        }
        const float overall = lanes.max(best);
        return static_cast<int>(lanes.max(best == overall ? static_cast<float>(winner) : -1.F));
    }
};

/// Clicks the true class of a given voxel, whether the mask is wrong there or not, as a box or a lasso does.
struct PlaceClick {
    const std::uint8_t* truth;
    Size3 size;
    int x, y, z;
    Click* click;

    [[nodiscard]] static int rows() { return 1; }
    template <class Lanes>
    LIMN_SHARED void operator()(int /*row*/, Lanes lanes) const {
        const std::uint8_t target = truth[size.offset(x, y, z)];
        if (lanes.first() == 0) *click = {x, y, z, target == outsideScan ? int{Click::none} : int{target}};
    }
};

}  // namespace limn::learn
