#include "engine/learn/families/limn/FoldedUnet.h"

#include <cmath>
#include <format>

#include "engine/learn/families/limn/starter/WindowInputs.h"
#include "engine/learn/runtime/kernels/Features.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {
namespace {

void buildFolded(GraphBuilder& net, const Architecture& shape) {
    using Value = GraphBuilder::Value;
    // Residual branches start small and the output starts at zero, which keeps a network without norm layers stable.
    constexpr float residualGain = 0.4F;
    const auto residuals = [&](std::string_view stage, std::size_t level, Value x, int count) {
        for (int index = 0; index < count; ++index)
            x = net.sum(x, net.relu(net.convolve(std::format("{}.{}.{}", stage, level, index), x,
                                                 {.width = x.channels, .kernel = {3, 3, 3}, .gain = residualGain})));
        return x;
    };
    const Value input{0, 8 * shape.inputs(), Layer::Meaning::Inputs};
    Value x = net.convolve("stem", input,
                           {.width = shape.levels[0].width, .gain = std::sqrt(static_cast<float>(shape.inputs()) / 2)});
    std::vector<Value> skips;
    for (const Architecture::Level& level : shape.levels) {
        if (!skips.empty())
            x = net.convolve(std::format("down.{}", skips.size()), x, {level.width, {3, 3, 3}, {2, 2, 2}, true, 1});
        skips.push_back(x = residuals("encode", skips.size(), net.relu(x), level.encoders));
    }
    for (std::size_t level = skips.size() - 1; level-- > 0;) {
        x = net.convolve(std::format("up.{}", level), x, {.width = skips[level].channels, .gain = residualGain});
        x = residuals("decode", level, net.enlargeOnto(Operation::Kind::Nearest, x, skips[level]),
                      shape.levels[level].decoders);
    }
    const GraphBuilder::Convolution output{.width = 8 * shape.outputs(), .gain = 0, .meaning = Layer::Meaning::Outputs};
    x = net.convolve("head", x, output);
    if (shape.shortcut) net.sum(x, net.convolve("shortcut", input, output));
}

void stampPrompts(const Architecture& architecture, const SampleView& sample, const Device& device,
                  DeviceArray<float>& /*scratch*/, float* channels) {
    launch(device, StampPrompts{sample.clicks, sample.clickCount, sample.mask, sample.size, architecture.classes,
                                channels, static_cast<float>(architecture.clickReach)});
}

}  // namespace

const NetworkType foldedUnet{.name = "folded-unet",
                             .build = buildFolded,
                             .layout = NetworkType::Layout::Cells,
                             .hasNorms = false,
                             .hasStrides = false};

const PromptEncoding limnPrompts{.name = "limn",
                                 .encode = stampPrompts,
                                 .showsMask = true,
                                 .planned = true,
                                 .softClips = true,
                                 .padsWithEdge = true,
                                 .precision = PromptEncoding::Precision::Mixed};

const PromptEncoding evidencePrompts{.name = "evidence",
                                     .planned = true,
                                     .softClips = true,
                                     .padsWithEdge = true,
                                     .precision = PromptEncoding::Precision::Mixed};

const PromptEncoding starterPrompts{.name = "starter",
                                    .encode = stampPrompts,
                                    .showsMask = true,
                                    .precision = PromptEncoding::Precision::Mixed,
                                    .moreInputs = static_cast<int>(Input::Count) - static_cast<int>(Input::Newest),
                                    .moreOutputs = static_cast<int>(Output::Count) - static_cast<int>(Output::Whole)};

Architecture foldedArchitecture(int imageInputs, int classes, std::vector<Architecture::Level> levels) {
    return {imageInputs, classes, std::move(levels), &foldedUnet, &limnPrompts};
}

}  // namespace limn::learn
