#include "tests/gpu/checks/InferenceCheck.h"

#include <format>
#include <future>
#include <iostream>

#include "engine/learn/Families.h"
#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/families/monai/networks/Networks.h"
#include "engine/learn/runtime/data/Random.h"
#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/device/Memory.h"
#include "engine/learn/runtime/network/Network.h"
#include "tests/gpu/checks/StepCheck.h"
#include "tests/gpu/stand-in/Ballast.h"

namespace limn::learn {
namespace {

const Architecture smallFolded = foldedArchitecture(1, 3, {{32, 1, 1}, {64, 1, 0}});

/// A network with noise for its weights and its inputs.
class Pass {
public:
    Pass(const Architecture& architecture, const Device& device, Network::Precision precision)
        : network_(architecture, device, precision),
          inputs_(device, plusNoise(std::vector<float>(architecture.inputs() * size.voxels()), 1)),
          logits_(device, architecture.outputs() * size.voxels()),
          weights_(device, plusNoise(architecture.randomWeights(1), 0.02F)) {
        network_.setWeights(weights_.data());
    }

    [[nodiscard]] std::vector<float> logits() {
        network_.predict(inputs_.data(), 1, size, logits_.data());
        return logits_.download();
    }

    /// Of half the sum of the logits' squares. It takes the weights' place.
    [[nodiscard]] std::vector<float> gradient() {
        network_.forward(inputs_.data(), 1, size, logits_.data());
        network_.backward(logits_.data(), weights_.data());
        return weights_.download();
    }

private:
    static constexpr Size3 size{64, 64, 64};  ///< A DynUNet's deepest norm then still has voxels to go by.

    static std::vector<float> plusNoise(std::vector<float> values, float reach) {
        Random random(1);
        for (float& value : values) value += random.within(reach);
        return values;
    }

    Network network_;
    DeviceArray<float> inputs_, logits_, weights_;
};

}  // namespace

void checkInference(const Device& device, const Device& reference) {
    for (const NetworkType* type : allParts().networks) {
        // Only a real card runs other code than its reference, and MONAI's networks are large.
        if (type != &foldedUnet && type != &unet && !isRealGpu(device)) continue;
        const Architecture architecture = stockArchitecture(smallFolded, *type);
        std::cout << std::format("A pass of a {} in float32\n", type->name);
        Pass found(architecture, device, Network::Precision::Float32);
        Pass expected(architecture, reference, Network::Precision::Float32);
        const std::vector<float> logits = found.logits();
        requireNear("answer", logits, expected.logits(), 1e-4);
        if (std::async(std::launch::async, [&] { return found.logits(); }).get() != logits)
            throw Error("another thread gets another answer");
        requireNear("gradient", found.gradient(), expected.gradient(), 2e-2);
        requireNear("answer in mixed precision", Pass(architecture, device, Network::Precision::Mixed).logits(), logits,
                    0.1);
    }
}

void checkRecoveryFromFullMemory(const Device& gpu) {
    Pass pass(smallFolded, gpu, Network::Precision::Mixed);
    const std::vector<float> before = pass.logits();
    Ballast ballast(gpu, 0);
    if (fitsInMemory([&] { std::ignore = pass.logits(); })) throw Error("a pass ran on a GPU that should be full");
    ballast.release();
    if (pass.logits() != before) throw Error("a pass gives another answer once the GPU has been full");
}

}  // namespace limn::learn
