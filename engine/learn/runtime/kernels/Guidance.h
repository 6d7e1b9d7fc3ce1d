#pragma once

#include <array>

#include "engine/learn/runtime/kernels/Clicks.h"
#include "engine/learn/runtime/kernels/Patch.h"

// Guidance channels of Gaussians, and the simulation of clicks class by class.
namespace limn::learn {

/// A Gaussian for each click, added up. MaxColumns and RescaleGuidance follow.
struct StampGaussians {
    static constexpr int reach = 12;

    const Click* clicks;
    int clickCount;
    Size3 size;
    int channels;
    ClassTable classOf;                 ///< For each channel.
    std::array<float, reach + 1> taps;  ///< By distance.
    float* guidance;
    float* extremes;  ///< Two columns for each channel: its rows' greatest values, and their least ones negated.

    [[nodiscard]] int rows() const { return channels * size.rows(); }

    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const int channel = row / size.rows(), y = row % size.y, z = row % size.rows() / size.y;
        const auto tap = [&](int away) { return away < -reach || away > reach ? 0 : taps[away < 0 ? -away : away]; };
        float* out = guidance + size.rowStart(row);
        for (int x = lanes.first(); x < size.x; x += Lanes::count) out[x] = 0;
        for (int index = 0; index < clickCount; ++index) {
            const Click click = clicks[index];
            const float across = click.target == classOf[channel] ? tap(y - click.y) * tap(z - click.z) : 0;
            if (across == 0 || repeats(index)) continue;
            for (int x = lanes.first(); x < size.x; x += Lanes::count) out[x] += across * tap(x - click.x);
        }
        float most = 0, least = 3e38F;
        for (int x = lanes.first(); x < size.x; x += Lanes::count)
            most = greater(most, out[x]), least = lesser(least, out[x]);
        most = lanes.max(most);
        least = lanes.max(-least);
        float* column = extremes + std::int64_t{2} * channel * size.rows() + row % size.rows();
        if (lanes.first() == 0) column[0] = most, column[size.rows()] = least;
    }

    [[nodiscard]] LIMN_SHARED bool repeats(int index) const {
        const Click a = clicks[index];
        for (const Click* b = clicks; b != clicks + index; ++b)
            if (a.x == b->x && a.y == b->y && a.z == b->z && a.target == b->target) return true;
        return false;
    }
};

struct MaxColumns {
    const float* table;  ///< Column after column.
    int length, columns;
    float* greatest;

    [[nodiscard]] int rows() const { return columns; }

    template <class Lanes>
    LIMN_SHARED void operator()(int column, Lanes lanes) const {
        float most = -3e38F;
        for (int i = lanes.first(); i < length; i += Lanes::count)
            most = greater(most, table[std::int64_t{column} * length + i]);
        most = lanes.max(most);
        if (lanes.first() == 0) greatest[column] = most;
    }
};

/// Each channel to the range from 0 to 1.
struct RescaleGuidance {
    Size3 size;
    int channels;
    const float* extremes;
    float* guidance;

    [[nodiscard]] int rows() const { return channels * size.rows(); }

    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const float most = extremes[2 * (row / size.rows())], least = -extremes[2 * (row / size.rows()) + 1];
        if (most <= least) return;
        float* out = guidance + size.rowStart(row);
        for (int x = lanes.first(); x < size.x; x += Lanes::count) out[x] = (out[x] - least) / (most - least);
    }
};

/// Starts a distance transform of the voxels of one true class, and counts them.
struct MarkRegion {
    static constexpr int anyClass = -1, anyOther = -2;
    static constexpr float boundless = 1e4F;  ///< The depth of a region that has no outside.

    const std::uint8_t *truth, *mask;
    Size3 size;
    int target, predicted;
    float *region, *rowCounts;

    [[nodiscard]] int rows() const { return size.rows(); }

    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const std::int64_t start = size.rowStart(row);
        float count = 0;
        for (int x = lanes.first(); x < size.x; x += Lanes::count) {
            const int given = mask[start + x];
            const bool wanted = predicted == anyClass || (predicted == anyOther ? given != target : given == predicted);
            const float inside = truth[start + x] == target && wanted ? 1 : 0;
            region[start + x] = inside * boundless;
            count += inside;
        }
        count = lanes.sum(count);
        if (lanes.first() == 0) rowCounts[row] = count;
    }
};

/// Turns a depth d into the weight exp(d) - 1, or into none if the region has no more than `tooFew` voxels.
struct ExponentiateDepth {
    static constexpr float deepest = 60;  ///< Keeps sums of weights within float's range.

    float* depth;
    Size3 size;
    const float* count;
    float tooFew;

    [[nodiscard]] int rows() const { return size.rows(); }

    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const float limit = *count > tooFew ? float{MarkRegion::boundless} : 0;
        float* line = depth + size.rowStart(row);
        for (int x = lanes.first(); x < size.x; x += Lanes::count)
            line[x] = line[x] > 0 && line[x] < limit ? fastExp(lesser(line[x], deepest)) - 1 : 0;
    }
};

/// Gives each slice that has any weight the same.
struct EvenSlices {
    Size3 size;
    float* rowWeights;

    [[nodiscard]] int rows() const { return size.z; }

    template <class Lanes>
    LIMN_SHARED void operator()(int slice, Lanes lanes) const {
        float* weights = rowWeights + std::int64_t{slice} * size.y;
        float sum = 0;
        for (int y = lanes.first(); y < size.y; y += Lanes::count) sum += weights[y];
        sum = lanes.sum(sum);
        for (int y = lanes.first(); y < size.y && sum > 0; y += Lanes::count) weights[y] /= sum;
    }
};

/// Keeps the clicks of one class after another until there are `wanted`, and drops those of the rest.
struct ThinClicks {
    Click* clicks;
    int clickCount, classes;
    ClassTable order;
    int wanted;

    [[nodiscard]] static int rows() { return 1; }

    template <class Lanes>
    LIMN_SHARED void operator()(int /*row*/, Lanes lanes) const {
        if (lanes.first() != 0) return;
        for (int turn = 0, kept = 0; turn < classes; ++turn) {
            const bool keeps = kept < wanted;
            for (Click* click = clicks; click != clicks + clickCount; ++click) {
                if (click->target != order[turn]) continue;
                ++kept;
                if (!keeps) click->target = Click::none;
            }
        }
    }
};

}  // namespace limn::learn
