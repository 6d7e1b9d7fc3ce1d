#pragma once

#include "engine/learn/runtime/kernels/Kernel.h"

// Reducing a network's logits where they are, so that at most a byte a voxel has to go back to the host.
namespace limn::learn {

/// Consecutive whole planes of a volume's logits, class after class.
struct Slab {
    const float* logits;
    Size3 size;
    int classes;
    int axis = 2;   ///< The volume's axis along which planes follow each other. If it is 1, y and z swap in `size`.
    int first = 0;  ///< The first plane's index along it.

    [[nodiscard]] LIMN_SHARED const float* row(int target, int row) const {
        return logits + target * size.voxels() + size.rowStart(row);
    }
    /// Where one of its rows starts in the whole volume.
    [[nodiscard]] LIMN_SHARED std::int64_t placeOf(int row, Size3 volume) const {
        const int across = row % size.y, along = first + row / size.y;
        return axis == 2 ? volume.offset(0, across, along) : volume.offset(0, along, across);
    }
    /// The first of the best classes at a voxel.
    [[nodiscard]] LIMN_SHARED int bestAt(int index, int x) const {
        int best = 0;
        float top = row(0, index)[x];
        for (int target = 1; target < classes; ++target) {
            const float logit = row(target, index)[x];
            best = logit > top ? target : best;
            top = greater(logit, top);
        }
        return best;
    }
};

struct PickBestClass {
    Slab slab;
    Size3 volume;
    std::uint8_t* best;  ///< Of the whole volume.

    [[nodiscard]] int rows() const { return slab.size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        std::uint8_t* __restrict out = best + slab.placeOf(row, volume);
        for (int x = lanes.first(); x < slab.size.x; x += Lanes::count)
            out[x] = static_cast<std::uint8_t>(slab.bestAt(row, x));
    }
};

/// By how much a class leads the best of the others, in a byte. The sign is exact, and the steps are finest near zero,
/// where an outline is decided: a twentieth of a logit there, and a quarter at eight.
struct MeasureMargin {
    static constexpr float knee = 6;

    Slab slab;
    int target;
    Size3 volume;
    std::uint8_t* codes;  ///< Of the whole volume.

    [[nodiscard]] LIMN_SHARED static std::uint8_t encode(float margin) {
        const float size = lesser(std::fabs(margin), 1e6F);
        const int level = static_cast<int>(lesser(128 * size / (size + knee), 127));
        return static_cast<std::uint8_t>(margin > 0 ? 128 + level : 127 - level);
    }
    [[nodiscard]] static float decode(std::uint8_t code) {
        const float level = static_cast<float>(code) - 127.5F;
        return knee * level / (128 - std::fabs(level));
    }

    [[nodiscard]] int rows() const { return slab.size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        std::uint8_t* __restrict out = codes + slab.placeOf(row, volume);
        for (int x = lanes.first(); x < slab.size.x; x += Lanes::count) {
            float rival = -3e38F;
            for (int other = 0; other < slab.classes; ++other)
                if (other != target) rival = greater(rival, slab.row(other, row)[x]);
            out[x] = encode(slab.row(target, row)[x] - rival);
        }
    }
};

/// Each point's two likeliest classes, and the first one's lead as MeasureMargin encodes it.
struct RankClasses {
    Slab slab;
    Size3 volume;
    std::uint8_t *best, *second, *lead;  ///< Of the whole volume.

    [[nodiscard]] int rows() const { return slab.size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const std::int64_t start = slab.placeOf(row, volume);
        for (int x = lanes.first(); x < slab.size.x; x += Lanes::count) {
            int first = 0, next = 0;
            float top = slab.row(0, row)[x], rival = -3e38F;
            for (int target = 1; target < slab.classes; ++target) {
                const float logit = slab.row(target, row)[x];
                next = logit > top ? first : (logit > rival ? target : next);
                first = logit > top ? target : first;
                rival = greater(rival, lesser(logit, top));
                top = greater(top, logit);
            }
            best[start + x] = static_cast<std::uint8_t>(first);
            second[start + x] = static_cast<std::uint8_t>(next);
            lead[start + x] = MeasureMargin::encode(top - rival);
        }
    }
};

/// From the logits of regions to those of classes. A region's class scores above zero just where the region holds the
/// voxel and no smaller one does.
struct ScoreRegions {
    struct Region {
        int output, paints;
    };

    Slab slab;              ///< Its classes are the regions.
    const Region* regions;  ///< The smallest first.
    int classes;
    float* scores;

    [[nodiscard]] int rows() const { return slab.size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        float* unclaimed = scores + slab.size.rowStart(row);
        for (int target = 0; target < classes; ++target)
            for (int x = lanes.first(); x < slab.size.x; x += Lanes::count)
                unclaimed[target * slab.size.voxels() + x] = target == 0 ? 1e4F : -1e4F;
        for (int index = 0; index < slab.classes; ++index) {
            const float* inside = slab.row(regions[index].output, row);
            float* own = unclaimed + regions[index].paints * slab.size.voxels();
            for (int x = lanes.first(); x < slab.size.x; x += Lanes::count) {
                own[x] = greater(own[x], lesser(inside[x], unclaimed[x]));
                unclaimed[x] = lesser(unclaimed[x], -inside[x]);
            }
        }
    }
};

/// For each class, three columns for SumColumns: its probability, the voxels where it is best, and its probability
/// there.
struct SumProbabilities {
    Slab slab;
    float* scratch;  ///< Two values for each of the slab's voxels.
    float* table;

    [[nodiscard]] int rows() const { return slab.size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        float *logTotals = scratch + slab.size.rowStart(row), *winners = logTotals + slab.size.voxels();
        for (int x = lanes.first(); x < slab.size.x; x += Lanes::count) {
            const int best = slab.bestAt(row, x);
            const float top = slab.row(best, row)[x];
            float total = 0;
            for (int target = 0; target < slab.classes; ++target) total += fastExp(slab.row(target, row)[x] - top);
            logTotals[x] = top + fastLog(total);
            winners[x] = static_cast<float>(best);
        }
        for (int target = 0; target < slab.classes; ++target) {
            std::array<float, 3> sums{};
            for (int x = lanes.first(); x < slab.size.x; x += Lanes::count) {
                const float probability = fastExp(slab.row(target, row)[x] - logTotals[x]);
                const float wins = winners[x] == static_cast<float>(target) ? 1 : 0;
                sums = {sums[0] + probability, sums[1] + wins, sums[2] + wins * probability};
            }
            for (int column = 0; column < 3; ++column) {
                const float total = lanes.sum(sums[column]);
                if (lanes.first() == 0) table[std::int64_t{3 * target + column} * slab.size.rows() + row] = total;
            }
        }
    }
};

/// Two columns for SumColumns: the voxels that either of two answers labels, and those where they differ.
struct CountDisagreement {
    Slab one, other;
    bool ofRegions;  ///< Whether each output is a decision of its own, by its sign.
    float* table;

    [[nodiscard]] int rows() const { return one.size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        float labelled = 0, differing = 0;
        for (int region = 0; region < (ofRegions ? one.classes : 1); ++region)
            for (int x = lanes.first(); x < one.size.x; x += Lanes::count) {
                const int a = ofRegions ? (one.row(region, row)[x] > 0 ? 1 : 0) : one.bestAt(row, x);
                const int b = ofRegions ? (other.row(region, row)[x] > 0 ? 1 : 0) : other.bestAt(row, x);
                labelled += a + b > 0 ? 1 : 0;
                differing += a != b ? 1 : 0;
            }
        labelled = lanes.sum(labelled);
        differing = lanes.sum(differing);
        if (lanes.first() != 0) return;
        table[row] = labelled;
        table[one.size.rows() + row] = differing;
    }
};

}  // namespace limn::learn
