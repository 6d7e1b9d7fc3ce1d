#pragma once

#include <span>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/ClassSet.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/kernels/RegionLoss.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn {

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
