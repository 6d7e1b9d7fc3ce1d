#pragma once

#include <span>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/ClassSet.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/kernels/Loss.h"
#include "engine/learn/runtime/kernels/RegionLoss.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn {

/// DiceCE and its gradient in one go, with the loss added up on the device.
class Loss {
public:
    Loss(const Device& device, Size3 size, int classes, float emphasis)
        : device_(device),
          terms_{nullptr, nullptr, nullptr, emphasis, size, classes, nullptr},
          scratch_(device, 3 * size.voxels()),
          table_(device, static_cast<std::size_t>(terms_.columns()) * (terms_.rows() + 1)),
          total_(device, 1) {}

    /// Turns one sample's logits into their gradient, times `share` and `lossScale`. `guidance` may be null.
    void add(float* logits, const std::uint8_t* truth, const float* guidance, float share, const float* lossScale,
             std::uint8_t* prediction, const ClassSet& unannotated = {}) {
        LossTerms terms = terms_;
        terms.values = logits;
        terms.truth = truth;
        terms.guidance = guidance;
        terms.unannotated = unannotated;
        terms.scratch = scratch_.data();
        float *sums = table_.data(), *table = sums + terms.columns();
        launch(device_, LossSums{terms, prediction, table});
        launch(device_, SumColumns{table, terms.rows(), terms.columns(), sums});
        launch(device_, LossGradient{terms, sums, share, lossScale, total_.data()});
    }

    /// On the device, for another kind of loss to add to.
    [[nodiscard]] float* total() const { return total_.data(); }

    /// The sum of the losses, each times its share, since the last call. Waits for the device.
    [[nodiscard]] double take() {
        const float total = total_.download()[0];
        total_.zero();
        return total;
    }

private:
    Device device_;
    LossTerms terms_;
    DeviceArray<float> scratch_, table_, total_;
};

/// DiceFocal of a whole batch, and its gradient.
class RegionLoss {
public:
    struct Sample {
        const std::uint8_t* truth;
        ClassSet unannotated{};
    };

    RegionLoss(const Device& device, Size3 size, const std::vector<ClassRegion>& regions, int batch)
        : device_(device),
          terms_{nullptr, nullptr, {size.voxels()}, static_cast<int>(regions.size()), {}},
          table_(device, static_cast<std::size_t>(columns()) * (batch * terms_.voxels.rows() + 1)) {
        for (int region = 0; region < terms_.regions; ++region)
            for (const int target : regions[region].classes) terms_.regionsOf[target] |= 1U << region;
    }

    /// Turns the logits into their gradient, times `share` and `lossScale`, and adds the loss times `share` to `total`.
    void add(float* logits, std::span<const Sample> batch, float share, const float* lossScale, float* total) {
        const int rows = terms_.voxels.rows(), count = static_cast<int>(batch.size());
        const auto termsOf = [&](int sample) {
            RegionTerms terms = terms_;
            terms.values = logits + sample * terms.regions * terms.voxels.count;
            terms.truth = batch[sample].truth;
            for (int target = 0; target < outsideScan; ++target)
                if (batch[sample].unannotated.has(target)) terms.unannotated |= terms.regionsOf[target];
            return terms;
        };
        float *sums = table_.data(), *table = sums + columns();
        for (int sample = 0; sample < count; ++sample)
            launch(device_, RegionSums{termsOf(sample), table + sample * rows, count * rows});
        launch(device_, SumColumns{table, count * rows, columns(), sums});
        for (int sample = 0; sample < count; ++sample)
            launch(device_, RegionGradient{termsOf(sample), sums, share, lossScale, sample == 0 ? total : nullptr});
    }

private:
    [[nodiscard]] int columns() const { return terms_.regions * RegionTerms::Columns; }

    Device device_;
    RegionTerms terms_;
    DeviceArray<float> table_;
};

}  // namespace limn::learn
