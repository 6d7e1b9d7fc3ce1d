#include <format>

#include "engine/core/segmenter/ClickRules.h"
#include "engine/learn/Families.h"
#include "engine/learn/families/nnunet/networks/Networks.h"
#include "engine/learn/families/nnunet/pipeline/Pipeline.h"
#include "engine/learn/runtime/ChooseDevice.h"
#include "engine/learn/runtime/model/ModelFile.h"
#include "tests/gpu/stages/Stages.h"
#include "tests/gpu/stand-in/Ballast.h"

namespace limn::learn {
namespace {

/// With random weights, and with nnU-Net's usual network on a card. It answers prompts if it has no labels.
Model randomNnUnet(const Device& device, int firstLabel, int labels, const nnunet::Pipeline& pipeline) {
    const bool real = isRealGpu(device);
    const double mm = real ? 3 : 12;
    const int side = real ? 128 : (labels == 0 ? 64 : 16);
    Model model{{.recipe = "import", .takesPrompts = labels == 0},
                {.architecture =
                     stockArchitecture({.classes = std::max(2, labels + 1),
                                        .prompts = labels == 0 ? &nnunet::interactivePrompts : &nnunet::withoutPrompts},
                                       labels == 0 ? nnunet::residualUnet : nnunet::plainUnet),
                 .patch = {side, side, side},
                 .spacingMm = {mm, mm, mm}},
                {}};
    if (!real) model.plan.architecture.levels = {{8, 1, 1, ones}, {16, 1, 0}};
    for (int value = firstLabel; value < firstLabel + labels; ++value)
        model.info.labels.push_back({std::format("organ {}", value), static_cast<LabelValue>(value)});
    model.plan.pipeline = nnunet::textOf(pipeline);
    model.weights = model.plan.architecture.randomWeights(firstLabel);
    if (labels > 0) return model;

    // Blind to the image, it answers only near the click. Or else nnInteractive would refine noise all over the scan.
    const std::vector<Layer> layers = model.plan.architecture.layers();
    for (std::int64_t at = 0; at < layers[0].weightCount(); at += layers[0].in)
        model.weights[layers[0].weightAt + at] = 0;
    const Layer& head = layers.back();
    std::fill_n(&model.weights[head.weightAt], head.in, 0);
    std::fill_n(&model.weights[head.weightAt + head.in], head.in, 1.F / static_cast<float>(head.in));
    model.weights[head.biasAt] = 3;
    return model;
}

LabelMap answerOf(Segmenter& model, const Image& scan) {
    const std::unique_ptr<InferenceSession> session = model.prepare(scan, {});
    if (!model.info().classAgnostic()) return session->propose({});
    Draft draft{LabelMap(scan.grid)};
    const auto [width, height, depth] = scan.grid.size;
    draft.push(
        planPrompt(draft, {{"organ", 1}}, {.label = 1, .points = {{width / 2, height / 2, depth / 2}}}, *session).edit);
    return draft.mask();
}

Json figuresOf(const Model& model, const Device& device, const Image& scan) {
    const auto failed = [](const std::string& notice) { throw Error(notice); };
    const std::unique_ptr<Segmenter> onDevice = makeSegmenter(model, {device, {}, failed});
    LabelMap found;
    const std::uint64_t bytes = peakBytesOf(device, [&] { found = answerOf(*onDevice, scan); });
    const double seconds = secondsOf([&] { found = answerOf(*onDevice, scan); });
    const LabelMap expected = answerOf(*makeSegmenter(model, {chooseDevice("cpu", device.threads)}), scan);
    double labelled = 0, differing = 0;
    for (std::size_t at = 0; at < found.voxels.size(); ++at) {
        labelled += found.voxels[at] != 0 || expected.voxels[at] != 0 ? 1 : 0;
        differing += found.voxels[at] != expected.voxels[at] ? 1 : 0;
    }
    return {{"seconds", seconds},
            {"device_gigabytes", static_cast<double>(bytes) / 1e9},
            {"agreement_with_cpu", 1 - differing / std::max(labelled, 1.0)},
            {"labelled_voxels", labelled}};
}

}  // namespace

void nnUnetStage(const Device& device, const Json& settings) {
    const RawCases cases(settings.at("scan").get<std::string>());
    const Image scan = cases.read(cases.cases().front().id).image;
    nnunet::Pipeline pipeline{.channels = {{}}};
    print({{"nnunet", figuresOf(randomNnUnet(device, 1, 100, pipeline), device, scan)}});
    print({{"nninteractive", figuresOf(randomNnUnet(device, 1, 0, pipeline), device, scan)}});

    Model task = modelOfMembers({randomNnUnet(device, 1, 24, pipeline), randomNnUnet(device, 25, 26, pipeline)});
    std::ranges::copy(task.members.back().info.labels, std::back_inserter(task.info.labels));
    std::tie(pipeline.task, pipeline.taskSpacingMm, pipeline.overlap) =
        std::tuple("total", task.plan.spacingMm[0], 0.2);
    task.plan.pipeline = nnunet::textOf(pipeline);
    print({{"totalsegmentator", figuresOf(task, device, scan)}});
}

}  // namespace limn::learn
