#pragma once

#include "engine/learn/runtime/kernels/ClassSet.h"

// DiceCE of one sample and its gradient: LossSums, SumColumns, LossGradient. With no emphasis it is the usual loss,
// with softmax and the background included. Voxels outside the scan count for nothing.
// A class that is not annotated is pooled with the background, so the loss does not mind which of the two a voxel gets.
namespace limn::learn {

struct LossTerms {
    float* values;  ///< Class after class: logits at first, then probabilities, then the gradient.
    const std::uint8_t* truth;
    const float* guidance;
    float emphasis;  ///< How much more the cross-entropy counts under a click.
    Size3 size;
    int classes;
    float* scratch;  ///< Three values a voxel.
    ClassSet unannotated{};

    static constexpr int rowLength = 1024;
    [[nodiscard]] LIMN_SHARED int rows() const { return static_cast<int>((size.voxels() + rowLength - 1) / rowLength); }
    [[nodiscard]] LIMN_SHARED int lengthOf(int row) const {
        return row + 1 < rows() ? rowLength : static_cast<int>(size.voxels() - std::int64_t{row} * rowLength);
    }
    [[nodiscard]] LIMN_SHARED int countsAs(int target) const { return unannotated.has(target) ? 0 : target; }

    /// The columns of the table of sums: these two, and then two for each class.
    static constexpr int entropy = 0, counted = 1;
    LIMN_SHARED static int overlap(int target) { return 2 + 2 * target; }
    LIMN_SHARED static int mass(int target) { return 3 + 2 * target; }
    [[nodiscard]] int columns() const { return overlap(classes); }
};

/// Also writes the most likely class of each voxel, which is the mask of the sample's next round.
struct LossSums {
    LossTerms terms;
    std::uint8_t* prediction;
    float* table;

    [[nodiscard]] int rows() const { return terms.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const int width = terms.lengthOf(row);
        const std::int64_t start = std::int64_t{row} * LossTerms::rowLength, volume = terms.size.voxels();
        const std::uint8_t* __restrict truth = terms.truth + start;
        std::uint8_t* __restrict best = prediction + start;
        float* __restrict top = terms.scratch + start;
        float* __restrict total = top + volume;
        const auto each = [&](const auto& work) {
            for (int x = lanes.first(); x < width; x += Lanes::count) work(x);
        };
        const auto store = [&](int column, float sum) {
            sum = lanes.sum(sum);
            if (lanes.first() == 0) table[column * terms.rows() + row] = sum;
        };

        each([&](int x) { top[x] = -3e38F, total[x] = 0, best[x] = 0; });
        for (int target = 0; target < terms.classes; ++target) {
            const float* __restrict logit = terms.values + target * volume + start;
            const auto countsAs = static_cast<std::uint8_t>(terms.countsAs(target));
            each([&](int x) {
                const std::uint8_t before = best[x], right = truth[x];
                best[x] = logit[x] > top[x] && right != outsideScan ? countsAs : before;
                top[x] = greater(top[x], logit[x]);
            });
        }
        for (int target = 0; target < terms.classes; ++target) {
            float* __restrict value = terms.values + target * volume + start;
            each([&](int x) { total[x] += value[x] = fastExp(value[x] - top[x]); });
        }
        each([&](int x) {
            top[x] = truth[x] == outsideScan ? 1.F : 0.F;
        });  // From here on, the true class's probability.
        for (int target = 0; target < terms.classes; ++target) {
            float* __restrict value = terms.values + target * volume + start;
            const int countsAs = terms.countsAs(target);
            const float counts = countsAs == target ? 1 : 0;
            float overlap = 0, mass = 0;
            each([&](int x) {
                const float p = value[x] / total[x], y = truth[x] == countsAs ? 1.F : 0.F;
                value[x] = truth[x] == outsideScan ? 0.F : p;
                top[x] += p * y;
                overlap += p * y;
                mass += value[x] + y * counts;
            });
            store(LossTerms::overlap(target), overlap);
            store(LossTerms::mass(target), mass);
        }
        each([&](int x) { total[x] = 1; });  // From here on, the voxel's weight.
        for (int target = 0; target < terms.classes && terms.guidance != nullptr; ++target) {
            const float* __restrict guidance = terms.guidance + target * volume + start;
            each([&](int x) { total[x] += terms.emphasis * guidance[x]; });
        }
        float entropy = 0, counted = 0;
        each([&](int x) {
            entropy -= total[x] * fastLog(greater(top[x], 1e-30F));
            counted += truth[x] == outsideScan ? 0.F : 1.F;
        });
        store(LossTerms::entropy, entropy);
        store(LossTerms::counted, counted);
    }
};

struct LossGradient {
    static constexpr float smoothing = 1e-5F;

    LossTerms terms;
    const float* sums;
    float share;             ///< Of this sample in its batch.
    const float* lossScale;  ///< Keeps half-precision gradients in range.
    float* runningLoss;

    [[nodiscard]] int rows() const { return terms.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const int width = terms.lengthOf(row);
        const std::int64_t start = std::int64_t{row} * LossTerms::rowLength, volume = terms.size.voxels();
        const std::uint8_t* __restrict truth = terms.truth + start;
        const float* __restrict ofTruth = terms.scratch + start;
        const float* __restrict weight = ofTruth + volume;
        float* __restrict mean = terms.scratch + start + 2 * volume;
        const auto each = [&](const auto& work) {
            for (int x = lanes.first(); x < width; x += Lanes::count) work(x);
        };
        float classes = 0, pooledOverlap = 0, pooledMass = 0;
        for (int target = 0; target < terms.classes; ++target) {
            classes += terms.countsAs(target) == target ? 1.F : 0.F;
            pooledOverlap += terms.countsAs(target) == 0 ? sums[LossTerms::overlap(target)] : 0;
            pooledMass += terms.countsAs(target) == 0 ? sums[LossTerms::mass(target)] : 0;
        }
        const float perVoxel = 1 / greater(sums[LossTerms::counted], 1), scale = share * *lossScale;

        // The Dice term's slope in a probability is (dice - 2 y) * slope; softmax takes the mean slope away.
        each([&](int x) { mean[x] = 0; });
        float loss = sums[LossTerms::entropy] * perVoxel;
        for (int pass = 0; pass < 2; ++pass)
            for (int target = 0; target < terms.classes; ++target) {
                float* __restrict value = terms.values + target * volume + start;
                const int own = terms.countsAs(target);
                const float mass = (own == 0 ? pooledMass : sums[LossTerms::mass(own)]) + smoothing;
                const float overlap = own == 0 ? pooledOverlap : sums[LossTerms::overlap(own)];
                const float dice = (2 * overlap + smoothing) / mass, slope = 1 / (mass * classes);
                if (pass == 0) {
                    loss += own == target ? (1 - dice) / classes : 0;
                    each([&](int x) { mean[x] += value[x] * (dice - (truth[x] == own ? 2.F : 0.F)) * slope; });
                    continue;
                }
                each([&](int x) {
                    const float p = value[x], y = truth[x] == own ? 1.F : 0.F,
                                goal = y * p / greater(ofTruth[x], 1e-38F);
                    value[x] = scale * (p * ((dice - 2 * y) * slope - mean[x]) + (p - goal) * weight[x] * perVoxel);
                });
            }
        if (row == 0 && lanes.first() == 0) *runningLoss += share * loss;
    }
};

}  // namespace limn::learn
