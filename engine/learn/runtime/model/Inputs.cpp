#include "engine/learn/runtime/model/Inputs.h"

#include <utility>

namespace limn::learn {

InputWriter::InputWriter(Plan plan, Device device) : plan_(std::move(plan)), device_(std::move(device)) {}

void InputWriter::write(const SampleView& sample, float* inputs) {
    const Architecture& architecture = plan_.architecture;
    const Size3 size = sample.size;
    float* guidance = inputs + architecture.imageInputs * size.voxels();
    if (architecture.prompts->takesPrompts())
        architecture.prompts->encode(architecture, sample, device_, scratch_, guidance);
    copyBytes(device_, inputs, sample.image, sizeof(float) * architecture.imageInputs * size.voxels());
}

}  // namespace limn::learn
