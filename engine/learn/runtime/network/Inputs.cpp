#include "engine/learn/runtime/network/Inputs.h"

#include <cmath>
#include <numbers>
#include <utility>

#include "engine/learn/runtime/kernels/Features.h"
#include "engine/learn/runtime/kernels/Guidance.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {

InputWriter::InputWriter(Plan plan, Device device) : plan_(std::move(plan)), device_(std::move(device)) {}

void InputWriter::write(const SampleView& sample, float* inputs) {
    const Architecture& architecture = plan_.architecture;
    const Size3 size = sample.size;
    float* guidance = inputs + architecture.imageInputs * size.voxels();
    if (architecture.prompting == Prompting::Limn)
        launch(device_, StampPrompts{sample.clicks, sample.clickCount, sample.mask, size, architecture.classes,
                                     guidance, static_cast<float>(plan_.clickReach)});
    if (architecture.prompting == Prompting::DeepEdit) stampGaussians(sample, guidance);
    if (plan_.intensity != Intensity::Relative) {
        copyBytes(device_, inputs, sample.image, sizeof(float) * architecture.imageInputs * size.voxels());
        return;
    }
    float *sums = tableOf(std::size_t{ContrastSums} * (size.rows() + 1)), *table = sums + ContrastSums;
    launch(device_, MeasureContrast{sample.image, guidance + size.voxels(), guidance + 2 * size.voxels(), size, table});
    launch(device_, SumColumns{table, size.rows(), ContrastSums, sums});
    launch(device_, RelateIntensity{sample.image, sums, size, inputs});
}

void InputWriter::stampGaussians(const SampleView& sample, float* guidance) {
    const int classes = plan_.architecture.classes, rows = sample.size.rows();
    float *extremes = tableOf(std::size_t{2} * classes * (rows + 1)), *table = extremes + 2 * classes;
    StampGaussians stamp{sample.clicks, sample.clickCount, sample.size, classes, {}, {}, guidance, table};
    for (int target = 0; target < classes; ++target)
        stamp.classOf[plan_.guidanceChannel(target)] = static_cast<std::uint8_t>(target);
    // Each tap is the integral, over its voxel, of a Gaussian with a deviation of three voxels.
    const auto upTo = [](double position) { return std::erf(position / (3 * std::numbers::sqrt2)) / 2; };
    for (int away = 0; away <= StampGaussians::reach; ++away)
        stamp.taps[away] = static_cast<float>(upTo(away + 0.5) - upTo(away - 0.5));
    launch(device_, stamp);
    launch(device_, MaxColumns{table, rows, 2 * classes, extremes});
    launch(device_, RescaleGuidance{sample.size, classes, extremes, guidance});
}

float* InputWriter::tableOf(std::size_t count) {
    table_.growTo(device_, count);
    return table_.data();
}

}  // namespace limn::learn
