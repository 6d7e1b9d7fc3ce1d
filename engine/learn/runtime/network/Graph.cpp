// The four networks. Layers of MONAI's have the names that its state dicts give them.

#include "engine/learn/runtime/network/Graph.h"

#include <cmath>
#include <format>
#include <utility>

#include "engine/learn/runtime/network/Architecture.h"

namespace limn::learn {
namespace {

using Meaning = Layer::Meaning;
using Level = Architecture::Level;

struct Value {
    int id = Operation::none, channels = 0;
    Meaning meaning = Meaning::Features;
};

struct Convolution {
    int width;
    Triple kernel = ones, stride = ones;
    bool bias = true;
    float gain = 0.41F;  ///< PyTorch's default start.
    Meaning meaning = Meaning::Features;
    bool transposed = false;
};

class Builder {
public:
    explicit Builder(Norm norm) : norm_(norm) {}

    Value convolve(std::string name, Value x, const Convolution& how) {
        Layer layer{std::move(name), Layer::Kind::Convolution,
                    how.width,       x.channels,
                    how.kernel,      how.bias,
                    how.gain,        how.meaning,
                    x.meaning};
        if (how.transposed) {
            layer.kind = Layer::Kind::Transposed;
            std::swap(layer.out, layer.in);
            std::swap(layer.outs, layer.ins);
        }
        const Value result = apply({Operation::Kind::Convolve, x.id, Operation::none, add(layer), how.stride}, x);
        return {result.id, how.width, how.meaning};
    }

    Value normalise(std::string name, Value x, float leak, Value plus = {}) {
        constexpr int groups = 8;
        Operation operation{Operation::Kind::Normalise, x.id, plus.id};
        operation.groups = norm_ == Norm::Group ? groups : (norm_ == Norm::Frozen ? 0 : x.channels);
        operation.leak = leak;
        if (norm_ != Norm::Instance)
            operation.layer =
                add({.name = std::move(name), .kind = Layer::Kind::Norm, .out = x.channels, .outs = x.meaning});
        return apply(operation, x);
    }

    /// Gives the last norm a learned leak.
    void learnLeak(std::string name) {
        graph_.operations.back().slopeLayer =
            add({.name = std::move(name), .kind = Layer::Kind::Slope, .hasBias = false, .gain = 0.25F});
    }

    Value relu(Value x) { return apply({Operation::Kind::Relu, x.id}, x); }
    Value sum(Value x, Value y) { return apply({Operation::Kind::Add, x.id, y.id}, x); }
    Value join(Value x, Value y) { return {apply({Operation::Kind::Join, x.id, y.id}, x).id, x.channels + y.channels}; }
    Value enlargeOnto(Operation::Kind how, Value x, Value skip) { return sum(apply({how, x.id, skip.id}, x), skip); }

    Graph finish() {
        std::int64_t& next = graph_.parameterCount;
        for (const bool hidden : {true, false}) {
            for (Layer& layer : graph_.layers)
                if (layer.hidden() == hidden) layer.weightAt = std::exchange(next, next + layer.weightCount());
            if (hidden) graph_.hiddenCount = next;
        }
        for (Layer& layer : graph_.layers) layer.biasAt = std::exchange(next, next + layer.biasCount());
        return std::move(graph_);
    }

private:
    int add(Layer layer) {
        graph_.layers.push_back(std::move(layer));
        return static_cast<int>(graph_.layers.size()) - 1;
    }
    Value apply(const Operation& operation, Value like) {
        graph_.operations.push_back(operation);
        return {static_cast<int>(graph_.operations.size()), like.channels, like.meaning};
    }

    Norm norm_;
    Graph graph_;
};

// A residual U-Net that works at half the resolution of its input. Each 2x2x2 cell goes in as eight channels and comes
// out as eight, so the outline is as fine as the input for an eighth of the arithmetic.
void buildFolded(Builder& net, const Architecture& shape) {
    // Residual branches start small and the output starts at zero, which keeps a network without norm layers stable.
    constexpr float residualGain = 0.4F;
    const auto residuals = [&](std::string_view stage, std::size_t level, Value x, int count) {
        for (int index = 0; index < count; ++index)
            x = net.sum(x, net.relu(net.convolve(std::format("{}.{}.{}", stage, level, index), x,
                                                 {.width = x.channels, .kernel = {3, 3, 3}, .gain = residualGain})));
        return x;
    };
    const Value input{0, 8 * shape.inputs(), Meaning::Inputs};
    Value x = net.convolve("stem", input,
                           {.width = shape.levels[0].width, .gain = std::sqrt(static_cast<float>(shape.inputs()) / 2)});
    std::vector<Value> skips;
    for (const Level& level : shape.levels) {
        if (!skips.empty())
            x = net.convolve(std::format("down.{}", skips.size()), x, {level.width, {3, 3, 3}, {2, 2, 2}, true, 1});
        skips.push_back(x = residuals("encode", skips.size(), net.relu(x), level.encoders));
    }
    for (std::size_t level = skips.size() - 1; level-- > 0;) {
        x = net.convolve(std::format("up.{}", level), x, {.width = skips[level].channels, .gain = residualGain});
        x = residuals("decode", level, net.enlargeOnto(Operation::Kind::Nearest, x, skips[level]),
                      shape.levels[level].decoders);
    }
    const Convolution output{.width = 8 * shape.outputs(), .gain = 0, .meaning = Meaning::Outputs};
    x = net.convolve("head", x, output);
    net.sum(x, net.convolve("shortcut", input, output));
}

void buildDynUnet(Builder& net, const Architecture& shape) {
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

void buildSegResNet(Builder& net, const Architecture& shape) {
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

Value unetLayer(Builder& net, const std::string& name, Value x, const Convolution& how, bool bare = false) {
    x = net.convolve(name + ".conv", x, how);
    if (bare) return x;
    x = net.normalise(name + ".adn.N", x, 1);
    net.learnLeak(name + ".adn.A");
    return x;
}

Value unetDown(Builder& net, const std::string& name, Value input, const Level& level) {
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

Value unetFrom(Builder& net, const Architecture& shape, std::size_t depth, const std::string& name, Value input) {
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

}  // namespace

Graph Architecture::graph() const {
    Builder net(norm);
    if (kind == NetworkKind::Folded) buildFolded(net, *this);
    if (kind == NetworkKind::DynUnet) buildDynUnet(net, *this);
    if (kind == NetworkKind::SegResNet) buildSegResNet(net, *this);
    if (kind == NetworkKind::Unet) unetFrom(net, *this, 0, "model", {0, inputs(), Meaning::Inputs});
    return net.finish();
}

}  // namespace limn::learn
