#include "engine/learn/families/nnunet/networks/Networks.h"

#include <format>

#include "engine/core/Error.h"
#include "engine/core/volume/DistanceTransform.h"
#include "engine/learn/families/nnunet/pipeline/Preprocessing.h"
#include "engine/learn/runtime/kernels/Features.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn::nnunet {
namespace {

using Level = Architecture::Level;
using Value = GraphBuilder::Value;
constexpr float leak = 0.01F;

class Unet {
public:
    Unet(GraphBuilder& net, const Architecture& shape) : net_(net), shape_(shape) {}

    void buildPlain() {
        Value x = input();
        for (const Level& level : shape_.levels)
            skips_.push_back(
                x = units(std::format("encoder.stages.{}.0", skips_.size()), x, level, level.encoders, level.stride));
        decode();
    }

    void buildResidual() {
        Value x = units("encoder.stem", input(), shape_.levels[0], 1, ones);
        for (const Level& level : shape_.levels) {
            for (int index = 0; index < level.encoders; ++index)
                x = block(std::format("encoder.stages.{}.blocks.{}", skips_.size(), index), x, level,
                          index == 0 ? level.stride : ones);
            skips_.push_back(x);
        }
        decode();
    }

private:
    [[nodiscard]] Value input() const { return {0, shape_.inputs(), Layer::Meaning::Inputs}; }

    Value convolve(const std::string& unit, Value x, const Level& level, Triple stride) {
        return net_.convolve(unit + ".conv", x, {level.width, level.kernel, stride, shape_.upBias, 1});
    }

    Value units(const std::string& name, Value x, const Level& level, int count, Triple stride) {
        for (int index = 0; index < count; ++index) {
            const std::string unit = std::format("{}.convs.{}", name, index);
            x = net_.normalise(unit + ".norm", convolve(unit, x, level, index == 0 ? stride : ones), leak);
        }
        return x;
    }

    Value block(const std::string& name, Value shortcut, const Level& level, Triple stride) {
        Value x = net_.normalise(name + ".conv1.norm", convolve(name + ".conv1", shortcut, level, stride), leak);
        x = convolve(name + ".conv2", x, level, ones);
        if (stride != ones) shortcut = net_.pool(shortcut, stride);
        if (const std::string unit = name + (stride != ones ? ".skip.1" : ".skip.0"); shortcut.channels != level.width)
            shortcut = net_.normalise(unit + ".norm",
                                      net_.convolve(unit + ".conv", shortcut, {level.width, ones, ones, false, 1}), 1);
        return net_.normalise(name + ".conv2.norm", x, leak, shortcut);
    }

    void decode() {
        Value x = skips_.back();
        for (std::size_t depth = skips_.size() - 1, step = 0; depth-- > 0; ++step) {
            const Level& level = shape_.levels[depth];
            const Triple stride = shape_.levels[depth + 1].stride;
            x = net_.convolve(std::format("decoder.transpconvs.{}", step), x,
                              {level.width, stride, stride, shape_.upBias, 1, Layer::Meaning::Features, true});
            x = units(std::format("decoder.stages.{}", step), net_.join(x, skips_[depth]), level, level.decoders, ones);
        }
        net_.convolve(headOf(shape_), x, {.width = shape_.outputs(), .gain = 1, .meaning = Layer::Meaning::Outputs});
    }

    GraphBuilder& net_;
    const Architecture& shape_;
    std::vector<Value> skips_;
};

void checkUnet(const Architecture& shape) {
    if (shape.levels[0].stride != ones) throw Error("its first stride is not 1");
    for (const Level& level : shape.levels)
        if (level.encoders == 0 || (level.decoders == 0 && &level != &shape.levels.back()))
            throw Error("a stage of it is empty");
}

void stampPoints(const Architecture& /*architecture*/, const SampleView& sample, const Device& device,
                 DeviceArray<float>& /*scratch*/, float* channels) {
    static const auto octant = [] {
        constexpr int reach = StampPoints::reach;
        const std::vector<float> stamp = pointStamp(reach);
        const Box cube = Box::around({}).grown({reach, reach, reach}), part{{}, cube.end};
        decltype(StampPoints::stamp) values{};
        forEachVoxel(part, [&](VoxelIndex at) { values[part.offsetOf(at)] = stamp[cube.offsetOf(at)]; });
        return values;
    }();
    launch(device, StampPoints{sample.clicks, sample.clickCount, sample.mask, sample.size, octant,
                               static_cast<float>(Pipeline{}.decay), channels});
}

}  // namespace

// The stock levels are those that nnU-Net plans for a patch of 128 voxels a side.
const NetworkType plainUnet{
    .name = "nnunet",
    .build = [](GraphBuilder& net, const Architecture& shape) { Unet(net, shape).buildPlain(); },
    .layout = NetworkType::Layout::Plain,
    .stockLevels = {{32, 2, 2, ones}, {64, 2, 2}, {128, 2, 2}, {256, 2, 2}, {320, 2, 2}, {320, 2, 0}},
    .stockNorm = Norm::AffineInstance,
    .check = checkUnet,
    .preprocess = normalisedForTraining};
const NetworkType residualUnet{
    .name = "nnunet-residual",
    .build = [](GraphBuilder& net, const Architecture& shape) { Unet(net, shape).buildResidual(); },
    .layout = NetworkType::Layout::Plain,
    .stockLevels = {{32, 1, 1, ones}, {64, 3, 1}, {128, 4, 1}, {256, 6, 1}, {320, 6, 1}, {320, 6, 0}},
    .stockNorm = Norm::AffineInstance,
    .check = checkUnet,
    .preprocess = normalisedForTraining};

const PromptEncoding withoutPrompts{.name = "automatic", .precision = PromptEncoding::Precision::Float32OnCpu};
const PromptEncoding interactivePrompts{.name = "nninteractive",
                                        .encode = stampPoints,
                                        .showsMask = true,
                                        .precision = PromptEncoding::Precision::Float32OnCpu,
                                        .moreInputs = StampPoints::channelCount - 3};

ModelParts modelParts() { return {{&plainUnet, &residualUnet}, {&withoutPrompts}, {&interactivePrompts}}; }

std::string headOf(const Architecture& architecture) {
    return std::format("decoder.seg_layers.{}", architecture.levels.size() - 2);
}

std::vector<float> pointStamp(int radius) {
    Region ball(Box::around({}).grown({radius, radius, radius}));
    forEachVoxel(ball.box, [&](VoxelIndex at) {
        ball.inside[ball.box.offsetOf(at)] = at.i * at.i + at.j * at.j + at.k * at.k <= radius * radius ? 1 : 0;
    });
    std::vector<float> depths = squaredDepths(ball, {1, 1, 1});
    const float deepest = std::ranges::max(depths);
    for (float& depth : depths) depth = std::sqrt(depth / deepest);
    return depths;
}

}  // namespace limn::learn::nnunet
