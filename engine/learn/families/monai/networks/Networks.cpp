#include "engine/learn/families/monai/networks/Networks.h"

#include <format>

#include "engine/core/Error.h"

namespace limn::learn {
namespace {

using Meaning = Layer::Meaning;
using Level = Architecture::Level;
using Value = GraphBuilder::Value;
using Convolution = GraphBuilder::Convolution;

void buildDynUnet(GraphBuilder& net, const Architecture& shape) {
    const auto block = [&](const std::string& name, Value input, const Level& level) {
        constexpr float leak = 0.01F;
        Value x = net.convolve(name + ".conv1.conv", input, {level.width, level.kernel, level.stride, false, 1});
        x = net.convolve(name + ".conv2.conv", net.normalise(name + ".norm1", x, leak),
                         {level.width, level.kernel, ones, false, 1});
        if (level.encoders == 0) return net.normalise(name + ".norm2", x, leak);
        if (input.channels != level.width || level.stride != ones)
            input = net.normalise(
                name + ".norm3", net.convolve(name + ".conv3.conv", input, {level.width, ones, level.stride, false, 1}),
                1);
        return net.normalise(name + ".norm2", x, leak, input);
    };
    const std::size_t deepest = shape.levels.size() - 1;
    std::vector<Value> skips{block("input_block", {0, shape.inputs(), Meaning::Inputs}, shape.levels[0])};
    for (std::size_t level = 1; level <= deepest; ++level)
        skips.push_back(block(level == deepest ? "bottleneck" : std::format("downsamples.{}", level - 1), skips.back(),
                              shape.levels[level]));
    Value x = skips.back();
    for (std::size_t level = deepest; level-- > 0;) {
        const std::string name = std::format("upsamples.{}", deepest - 1 - level);
        const Level& below = shape.levels[level + 1];
        const int width = shape.levels[level].width;
        x = net.convolve(name + ".transp_conv.conv", x,
                         {width, below.stride, below.stride, shape.upBias, 1, Meaning::Features, true});
        x = block(name + ".conv_block", net.join(x, skips[level]), {width, 0, 0, ones, below.kernel});
    }
    net.convolve("output_block.conv.conv", x, {.width = shape.outputs(), .gain = 1, .meaning = Meaning::Outputs});
}

void buildSegResNet(GraphBuilder& net, const Architecture& shape) {
    const auto block = [&](const std::string& name, Value input) {
        Value x = input;
        for (const char* part : {"1", "2"})
            x = net.convolve(name + ".conv" + part + ".conv", net.normalise(name + ".norm" + part, x, 0),
                             {x.channels, {3, 3, 3}, ones, false});
        return net.sum(x, input);
    };
    Value x{0, shape.inputs(), Meaning::Inputs};
    std::vector<Value> skips;
    for (const Level& level : shape.levels) {
        const std::string name = std::format("down_layers.{}.", skips.size());
        x = net.convolve(skips.empty() ? "convInit.conv" : name + "0.conv", x,
                         {level.width, {3, 3, 3}, level.stride, false});
        for (int index = 1; index <= level.encoders; ++index) x = block(name + std::to_string(index), x);
        skips.push_back(x);
    }
    for (std::size_t level = skips.size() - 1, step = 0; level-- > 0; ++step) {
        x = net.convolve(std::format("up_samples.{}.0.conv", step), x, {.width = skips[level].channels, .bias = false});
        x = net.enlargeOnto(Operation::Kind::Trilinear, x, skips[level]);
        for (int index = 0; index < shape.levels[level].decoders; ++index)
            x = block(std::format("up_layers.{}.{}", step, index), x);
    }
    net.convolve("conv_final.2.conv", net.normalise("conv_final.0", x, 0),
                 {.width = shape.outputs(), .meaning = Meaning::Outputs});
}

Value unetLayer(GraphBuilder& net, const std::string& name, Value x, const Convolution& how, bool bare = false) {
    x = net.convolve(name + ".conv", x, how);
    if (bare) return x;
    x = net.normalise(name + ".adn.N", x, 1);
    net.learnLeak(name + ".adn.A");
    return x;
}

Value unetDown(GraphBuilder& net, const std::string& name, Value input, const Level& level) {
    if (level.encoders == 0) return unetLayer(net, name, input, {level.width, level.kernel, level.stride});
    Value x = input;
    for (int unit = 0; unit < level.encoders; ++unit)
        x = unetLayer(net, std::format("{}.conv.unit{}", name, unit), x,
                      {level.width, level.kernel, unit == 0 ? level.stride : ones});
    if (input.channels != level.width || level.stride != ones)
        input = net.convolve(name + ".residual", input,
                             {level.width, level.stride == ones ? ones : level.kernel, level.stride});
    return net.sum(x, input);
}

Value unetFrom(GraphBuilder& net, const Architecture& shape, std::size_t depth, const std::string& name, Value input) {
    const Level& level = shape.levels[depth];
    if (depth + 1 == shape.levels.size()) return unetDown(net, name, input, level);
    const Value skip = unetDown(net, name + ".0", input, level);
    Value x = net.join(skip, unetFrom(net, shape, depth + 1, name + ".1.submodule", skip));

    const bool top = depth == 0;
    Convolution how{.width = top ? shape.outputs() : input.channels,
                    .kernel = level.kernel,
                    .meaning = top ? Meaning::Outputs : Meaning::Features};
    Convolution up = how;
    up.stride = level.stride;
    up.transposed = true;
    if (level.encoders == 0) return unetLayer(net, name + ".2", x, up, top);
    x = unetLayer(net, name + ".2.0", x, up);
    return net.sum(unetLayer(net, name + ".2.1.conv.unit0", x, how, top), x);
}

void buildUnet(GraphBuilder& net, const Architecture& shape) {
    unetFrom(net, shape, 0, "model", {0, shape.inputs(), Meaning::Inputs});
}

void checkDynUnet(const Architecture& shape) {
    if (shape.levels[0].stride != ones) throw Error("its first stride is not 1");
}

}  // namespace

// The stock levels are those of DeepEdit and of the brain-tumour tutorial.
const NetworkType dynUnet{
    .name = "dynunet",
    .build = buildDynUnet,
    .stockLevels = {{32, 1, 0, ones}, {64, 1}, {128, 1}, {256, 1}, {320, 1}, {320, 1, 0, {2, 2, 1}}},
    .check = checkDynUnet};
const NetworkType segResNet{.name = "segresnet",
                            .build = buildSegResNet,
                            .stockLevels = {{16, 1, 1, ones}, {32, 2, 1}, {64, 2, 1}, {128, 4, 0}},
                            .stockNorm = Norm::Group};
const NetworkType unet{
    .name = "unet", .build = buildUnet, .stockLevels = {{16, 2}, {32, 2}, {64, 2}, {128, 2}, {256, 2, 0, ones}}};

}  // namespace limn::learn
