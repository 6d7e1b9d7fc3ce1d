#include "engine/learn/families/monai/deepedit/DeepEdit.h"

#include <cmath>
#include <numbers>

#include "engine/learn/runtime/kernels/Guidance.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/training/prompts/ClickSimulator.h"

namespace limn::learn {
namespace {

void stampGaussians(const Architecture& architecture, const SampleView& sample, const Device& device,
                    DeviceArray<float>& scratch, float* guidance) {
    const int classes = architecture.classes, rows = sample.size.rows();
    scratch.growTo(device, std::size_t{2} * classes * (rows + 1));
    float *extremes = scratch.data(), *table = extremes + 2 * classes;
    StampGaussians stamp{sample.clicks, sample.clickCount, sample.size, classes, {}, {}, guidance, table};
    for (int target = 0; target < classes; ++target)
        stamp.classOf[architecture.guidanceChannel(target)] = static_cast<std::uint8_t>(target);
    // Each tap is the integral, over its voxel, of a Gaussian with a deviation of three voxels.
    const auto upTo = [](double position) { return std::erf(position / (3 * std::numbers::sqrt2)) / 2; };
    for (int away = 0; away <= StampGaussians::reach; ++away)
        stamp.taps[away] = static_cast<float>(upTo(away + 0.5) - upTo(away - 0.5));
    launch(device, stamp);
    launch(device, MaxColumns{table, rows, 2 * classes, extremes});
    launch(device, RescaleGuidance{sample.size, classes, extremes, guidance});
}

/// Each draw has a slot, which stays empty if there is nothing to click.
class DeepEditClicks final : public InStepClicks {
public:
    DeepEditClicks(const Device& device, Size3 size, int classes)
        : device_(device),
          size_(size),
          classes_(classes),
          region_(device, size.voxels()),
          depth_(device, size.voxels()),
          rowSums_(device, size.rows()),
          voxels_(device, 1),
          clicks_(device, static_cast<std::size_t>(classes) * (classes + 1)) {}

    /// One click for each class, in a random slice of it.
    void start(const std::uint8_t* truth, Random& random) override {
        count_ = 0;
        for (int target = 0; target < classes_; ++target) draw(truth, truth, target, MarkRegion::anyClass, random);
    }

    /// Adds clicks where the prediction misses or confuses classes, and then thins all out.
    void correct(const std::uint8_t* truth, const std::uint8_t* prediction, Random& random) override {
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

    [[nodiscard]] const DeviceArray<Click>& clicks() const override { return clicks_; }
    [[nodiscard]] int count() const override { return count_; }

private:
    void draw(const std::uint8_t* truth, const std::uint8_t* prediction, int target, int predicted, Random& random) {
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

    Device device_;
    Size3 size_;
    int classes_, count_ = 0;
    DeviceArray<float> region_, depth_, rowSums_, voxels_;
    DeviceArray<Click> clicks_;
};

std::unique_ptr<InStepClicks> makeDeepEditClicks(const Device& device, Size3 patch, int classes) {
    return std::make_unique<DeepEditClicks>(device, patch, classes);
}

}  // namespace

// A CPU gains too little from mixed precision to move one of DeepEdit's uncertain outlines for.
const PromptEncoding deepEditPrompts{.name = "deepedit",
                                     .encode = stampGaussians,
                                     .backgroundLast = true,
                                     .inStepClicks = makeDeepEditClicks,
                                     .precision = PromptEncoding::Precision::Float32OnCpu};

}  // namespace limn::learn
