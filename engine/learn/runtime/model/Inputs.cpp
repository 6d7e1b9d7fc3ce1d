#include "engine/learn/runtime/model/Inputs.h"

#include <utility>

#include "engine/learn/runtime/kernels/Features.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {

InputWriter::InputWriter(Plan plan, Device device) : plan_(std::move(plan)), device_(std::move(device)) {}

void InputWriter::write(const SampleView& sample, float* inputs) {
    const Architecture& architecture = plan_.architecture;
    const Size3 size = sample.size;
    float* guidance = inputs + architecture.imageInputs * size.voxels();
    if (architecture.prompts->takesPrompts())
        architecture.prompts->encode(architecture, sample, device_, scratch_, guidance);
    if (plan_.intensity != Intensity::Relative) {
        copyBytes(device_, inputs, sample.image, sizeof(float) * architecture.imageInputs * size.voxels());
        return;
    }
    scratch_.growTo(device_, std::size_t{ContrastSums} * (size.rows() + 1));
    float *sums = scratch_.data(), *table = sums + ContrastSums;
    launch(device_, MeasureContrast{sample.image, guidance + size.voxels(), guidance + 2 * size.voxels(), size, table});
    launch(device_, SumColumns{table, size.rows(), ContrastSums, sums});
    launch(device_, RelateIntensity{sample.image, sums, size, inputs});
}

}  // namespace limn::learn
