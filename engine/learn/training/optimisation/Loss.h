#pragma once

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/kernels/Loss.h"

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

}  // namespace limn::learn
