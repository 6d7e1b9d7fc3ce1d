#include "engine/learn/families/nnunet/automatic/AutomaticSegmenter.h"

#include "engine/core/segmenter/Ensemble.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/learn/families/nnunet/automatic/TotalSegmentator.h"
#include "engine/learn/families/nnunet/pipeline/Pipeline.h"

namespace limn::learn::nnunet {
namespace {

class AutomaticSegmenter final : public Segmenter {
public:
    AutomaticSegmenter(Model model, const InferenceOptions& options)
        : model_(std::move(model)),
          inParts_(!pipelineOf(model_.plan).task.empty()),
          windows_(options.windows),
          fallback_(options.device, options.notify) {
        model_.trainingState.clear();
        for (const Model& fold : inParts_ ? std::span<const Model>() : folds())
            if (fold.plan.architecture != model_.plan.architecture)
                throw Error("The model's folds have different networks.");
    }

    [[nodiscard]] const ModelInfo& info() const override { return model_.info; }
    [[nodiscard]] std::unique_ptr<InferenceSession> prepare(const Image& scan,
                                                            const std::stop_token& /*stop*/) override {
        return std::make_unique<Session>(*this, scan);
    }

private:
    class Session final : public InferenceSession {
    public:
        Session(AutomaticSegmenter& model, const Image& scan)
            : model_(model), scan_(scan), channels_(channelsFor(model.capabilities(), scan)) {
            for (const Label& label : model.info().labels) wanted_.push_back(label.value);
        }

        void limitTo(const std::vector<LabelValue>& wanted) override { wanted_ = wanted; }
        [[nodiscard]] LabelMap propose(const Progress& progress) override { return run(false, progress).mask; }
        [[nodiscard]] SoftProposal proposeSoftly(const Progress& progress) override { return run(true, progress); }

    private:
        SoftProposal run(bool withProbabilities, const Progress& progress) {
            if (progress) progress(0);
            SoftProposal proposal;
            model_.fallback_.run([&](const Device& device) {
                const Request request{device, model_.windows_, withProbabilities, progress};
                proposal = model_.inParts_ ? predictInParts(model_.model_, scan_, channels_.front(), wanted_, request)
                                           : predict(model_.folds(), scan_, channels_, request);
            });
            postprocess(proposal.mask, model_.info());
            return proposal;
        }

        AutomaticSegmenter& model_;
        const Image& scan_;
        std::vector<int> channels_;
        std::vector<LabelValue> wanted_;
    };

    [[nodiscard]] std::span<const Model> folds() const {
        return model_.members.empty() ? std::span(&model_, 1) : std::span(model_.members);
    }

    Model model_;
    bool inParts_;
    WindowSettings windows_;
    Fallback fallback_;
};

}  // namespace

std::unique_ptr<Segmenter> makeAutomaticSegmenter(Model model, const InferenceOptions& options) {
    return std::make_unique<AutomaticSegmenter>(std::move(model), options);
}

}  // namespace limn::learn::nnunet
