#include "engine/learn/families/monai/deepedit/DeepEditClicks.h"

#include "engine/learn/runtime/kernels/Guidance.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/training/prompts/ClickSimulator.h"

namespace limn::learn {

DeepEditClicks::DeepEditClicks(const Device& device, Size3 size, int classes)
    : device_(device),
      size_(size),
      classes_(classes),
      region_(device, size.voxels()),
      depth_(device, size.voxels()),
      rowSums_(device, size.rows()),
      voxels_(device, 1),
      clicks_(device, static_cast<std::size_t>(classes) * (classes + 1)) {}

void DeepEditClicks::start(const std::uint8_t* truth, Random& random) {
    count_ = 0;
    for (int target = 0; target < classes_; ++target) draw(truth, truth, target, MarkRegion::anyClass, random);
}

void DeepEditClicks::correct(const std::uint8_t* truth, const std::uint8_t* prediction, Random& random) {
    ThinClicks thin{clicks_.data(), 0, classes_, {}, random.integer(1, 10)};
    for (int target = 0; target < classes_; ++target) {
        for (int predicted = 0; predicted < classes_; ++predicted)
            draw(truth, prediction, target, predicted == target ? MarkRegion::anyOther : predicted, random);
        thin.order[target] = static_cast<std::uint8_t>(target);
        std::swap(thin.order[target], thin.order[random.integer(0, target)]);
    }
    thin.clickCount = count_;
    launch(device_, thin);
}

void DeepEditClicks::draw(const std::uint8_t* truth, const std::uint8_t* prediction, int target, int predicted,
                          Random& random) {
    constexpr float slightConfusion = 50;
    const bool inSlice = predicted == MarkRegion::anyClass;
    launch(device_, MarkRegion{truth, prediction, size_, target, predicted, region_.data(), rowSums_.data()});
    launch(device_, SumColumns{rowSums_.data(), size_.rows(), 1, voxels_.data()});
    transformDistance(device_, region_.data(), depth_.data(), size_, {1, 1, inSlice ? MarkRegion::boundless : 1},
                      Metric::Chessboard);
    launch(device_, ExponentiateDepth{depth_.data(), size_, voxels_.data(), predicted >= 0 ? slightConfusion : 0});
    launch(device_, WeighRows{depth_.data(), size_, 1, rowSums_.data()});
    if (inSlice) launch(device_, EvenSlices{size_, rowSums_.data()});
    launch(device_,
           DrawClick{depth_.data(), rowSums_.data(), truth, size_, 1, random.bits(), clicks_.data() + count_++});
}

}  // namespace limn::learn
