#include "engine/learn/families/nnunet/interactive/InteractiveSegmenter.h"

#include "engine/learn/families/nnunet/interactive/AutoZoom.h"
#include "engine/learn/families/nnunet/networks/Networks.h"

namespace limn::learn::nnunet {
namespace {

class InteractiveSession final : public InferenceSession {
public:
    InteractiveSession(NetworkSegmenter& model, const Pipeline& pipeline, const Image& scan)
        : model_(model),
          pipeline_(pipeline),
          scan_(scan),
          order_(inNetworkOrder(scan.grid, pipeline)),
          standardised_(scan) {}

    [[nodiscard]] LabelMap propose(const Progress& /*progress*/) override {
        throw Error("nnInteractive needs a prompt.");
    }

    [[nodiscard]] Region answer(const PromptRequest& request) override {
        const Region mask = turnedRegion(request.layer.voxelsOf(request.prompt.label), order_);
        const Size3 patch = model_.plan().patch;
        const Redrawn redrawn = model_.compute([&](Predictor& predictor) {
            const Views views{
                scan_, order_, standardised_, marksOf(request, order_, pipeline_), patch, predictor.device().threads};
            return answerByZoom(views, mask, request.prompt.kind == PromptKind::Click,
                                [&](const std::vector<float>& inputs) {
                                    const std::vector<float> logits = predictor.logitsOf(patch, inputs);
                                    std::vector<std::uint8_t> inside(patch.voxels());
                                    for (std::size_t at = 0; at < inside.size(); ++at)
                                        inside[at] = logits[inside.size() + at] > logits[at] ? 1 : 0;
                                    return inside;
                                });
        });

        const Orientation orientation(order_);
        const Box bounds = orientation.uprightGrid().bounds();
        Region advice(orientation.toFile(redrawn.mask.box.intersected(bounds)));
        for (const Box& box : redrawn.boxes)
            forEachVoxel(box.intersected(bounds), [&](VoxelIndex at) {
                advice.inside[advice.box.offsetOf(orientation.toFile(at))] =
                    redrawn.mask.contains(at) == request.prompt.include ? 1 : 0;
            });
        return advice;
    }

private:
    NetworkSegmenter& model_;
    const Pipeline& pipeline_;
    const Image& scan_;
    Grid order_;
    Standardisation standardised_;
};

class InteractiveSegmenter final : public NetworkSegmenter {
public:
    InteractiveSegmenter(Model model, const InferenceOptions& options)
        : NetworkSegmenter(std::move(model), options), pipeline_(pipelineOf(plan())) {}

    [[nodiscard]] Capabilities capabilities() const override {
        Capabilities can;
        for (const auto& [name, kind] : {std::pair{"points", PromptKind::Click},
                                         {"scribble", PromptKind::Scribble},
                                         {"lasso", PromptKind::Lasso},
                                         {"bbox2d", PromptKind::Box}})
            if (std::ranges::count(pipeline_.interactions, name) > 0) can.prompts.insert(kind);
        return can;
    }

    [[nodiscard]] std::unique_ptr<InferenceSession> prepare(const Image& scan,
                                                            const std::stop_token& /*stop*/) override {
        return std::make_unique<InteractiveSession>(*this, pipeline_, scan);
    }

private:
    Pipeline pipeline_;
};

}  // namespace

std::unique_ptr<Segmenter> makeInteractiveSegmenter(Model model, const InferenceOptions& options) {
    if (model.plan.architecture.prompts != &interactivePrompts || model.plan.architecture.inputs() != Mark::channels)
        throw Error("The model's inputs are not nnInteractive's.");
    return std::make_unique<InteractiveSegmenter>(std::move(model),
                                                  InferenceOptions{options.device, {}, options.notify});
}

}  // namespace limn::learn::nnunet
