#pragma once

#include <array>

#include "engine/learn/runtime/kernels/Update.h"

// DiceFocal with a sigmoid, squared denominators and sums over the whole batch, and its gradient:
// RegionSums for each sample, SumColumns, and RegionGradient for each sample.
namespace limn::learn {

struct RegionTerms {
    static constexpr int mostRegions = 32;
    enum Column : std::uint8_t { Overlap, Mass, Focal, Counted, Columns };  ///< For each region.

    float* values;  ///< Region after region: logits at first, then the gradient.
    const std::uint8_t* truth;
    Flat voxels;
    int regions;
    std::array<std::uint32_t, 256> regionsOf;  ///< For each class, a bit for each region that holds it.
    std::uint32_t unannotated = 0;             ///< Regions that do not count in this sample.

    struct Voxel {
        float counts, y, p;
        float q, logQ;  ///< The probability of the true answer.
    };

    [[nodiscard]] LIMN_SHARED Voxel at(int region, std::int64_t index) const {
        const auto y = static_cast<float>(regionsOf[truth[index]] >> region & 1U);
        const float lead = values[region * voxels.count + index] * (2 * y - 1), rest = fastExp(-std::fabs(lead));
        const float q = (lead > 0 ? 1 : rest) / (1 + rest);
        return {truth[index] == outsideScan || (unannotated >> region & 1U) != 0 ? 0.F : 1.F, y, y > 0 ? q : 1 - q, q,
                lesser(lead, 0) - fastLog(1 + rest)};
    }
};

struct RegionSums {
    RegionTerms terms;
    float* table;  ///< This sample's first row of it.
    int tableLength;

    [[nodiscard]] int rows() const { return terms.voxels.rows(); }

    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        for (int region = 0; region < terms.regions; ++region) {
            float overlap = 0, mass = 0, focal = 0, counted = 0;
            terms.voxels.each(row, lanes, [&](std::int64_t index) {
                const RegionTerms::Voxel v = terms.at(region, index);
                overlap += v.counts * v.p * v.y;
                mass += v.counts * (v.p * v.p + v.y);
                focal -= v.counts * (1 - v.q) * (1 - v.q) * v.logQ;
                counted += v.counts;
            });
            const std::array<float, RegionTerms::Columns> sums{overlap, mass, focal, counted};
            for (int column = 0; column < RegionTerms::Columns; ++column) {
                const float sum = lanes.sum(sums[column]);
                if (lanes.first() == 0)
                    table[std::int64_t{region * RegionTerms::Columns + column} * tableLength + row] = sum;
            }
        }
    }
};

struct RegionGradient {
    static constexpr float smoothing = 1e-5F;

    RegionTerms terms;
    const float* sums;
    float share;  ///< Of this batch.
    const float* lossScale;
    float* runningLoss;  ///< Null for all but one sample of the batch.

    [[nodiscard]] int rows() const { return terms.voxels.rows(); }

    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        float counted = 0, loss = 0;
        for (int region = 0; region < terms.regions; ++region)
            counted += sums[region * RegionTerms::Columns + RegionTerms::Counted];
        const float perVoxel = 1 / greater(counted, 1), perRegion = 1 / static_cast<float>(terms.regions);
        const float scale = share * *lossScale;
        for (int region = 0; region < terms.regions; ++region) {
            const float* own = sums + region * RegionTerms::Columns;
            const float mass = own[RegionTerms::Mass] + smoothing;
            const float dice = (2 * own[RegionTerms::Overlap] + smoothing) / mass;
            loss += (1 - dice) * perRegion + own[RegionTerms::Focal] * perVoxel;
            terms.voxels.each(row, lanes, [&](std::int64_t index) {
                const RegionTerms::Voxel v = terms.at(region, index);
                const float miss = 1 - v.q, ofDice = 2 * (dice * v.p - v.y) / mass * v.q * miss;
                const float ofFocal = (2 * v.y - 1) * miss * miss * (2 * v.q * v.logQ - miss);
                terms.values[region * terms.voxels.count + index] =
                    scale * v.counts * (ofDice * perRegion + ofFocal * perVoxel);
            });
        }
        if (row == 0 && lanes.first() == 0 && runningLoss != nullptr) *runningLoss += share * loss;
    }
};

}  // namespace limn::learn
