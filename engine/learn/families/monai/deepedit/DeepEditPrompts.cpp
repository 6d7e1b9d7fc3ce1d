#include "engine/learn/families/monai/deepedit/DeepEditPrompts.h"

#include <cmath>
#include <numbers>

#include "engine/learn/families/monai/deepedit/DeepEditClicks.h"
#include "engine/learn/runtime/kernels/Guidance.h"
#include "engine/learn/runtime/kernels/Launch.h"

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

std::unique_ptr<SimulatedUser> makeDeepEditClicks(const Device& device, Size3 patch, int classes) {
    return std::make_unique<DeepEditClicks>(device, patch, classes);
}

}  // namespace

// A CPU gains too little from mixed precision to move one of DeepEdit's uncertain outlines for.
const PromptEncoding deepEditPrompts{.name = "deepedit",
                                     .encode = stampGaussians,
                                     .backgroundLast = true,
                                     .simulatedUser = makeDeepEditClicks,
                                     .precision = PromptEncoding::Precision::Float32OnCpu};

}  // namespace limn::learn
