#include "engine/learn/runtime/inference/NetworkSegmenter.h"

#include <algorithm>

#include "engine/learn/runtime/inference/ClickEncoder.h"
#include "engine/learn/runtime/inference/PredictedChange.h"
#include "engine/learn/runtime/inference/ProposalEvidence.h"

namespace limn::learn {
namespace {

class PlannedSession final : public InferenceSession {
public:
    PlannedSession(NetworkSegmenter& model, NormalisedScan scan) : model_(model), scan_(std::move(scan)) {}

    [[nodiscard]] LabelMap propose(const Progress& progress) override { return proposed(progress)->mask(); }
    [[nodiscard]] SoftProposal proposeSoftly(const Progress& progress) override {
        Probabilities probabilities;
        LabelMap mask = proposed(progress, &probabilities)->mask();
        return {std::move(mask), std::move(probabilities)};
    }
    [[nodiscard]] std::shared_ptr<const Evidence> evidence(const Progress& progress) override {
        return proposed(progress);
    }

    [[nodiscard]] Region answer(const PromptRequest& request) override {
        const ClickEncoder clicks(request, model_.info().labels);
        return model_.compute([&](Predictor& predictor) {
            const Field field = followChange(predictor, request, clicks).fieldNearby();
            const int channel = scan_.sourceOf(0), threads = predictor.device().threads;
            return toScan(field, scan_.image(), channel, sampleImage(scan_.image(), channel, field.grid, 3, threads),
                          threads);
        });
    }

private:
    const std::shared_ptr<const ProposalEvidence>& proposed(const Progress& progress,
                                                            Probabilities* probabilities = nullptr) {
        if (proposal_ && probabilities == nullptr) return proposal_;
        return proposal_ = model_.compute([&](Predictor& predictor) {
            const Grid& grid = scan_.image().grid;
            const auto read = [&](int scale, const Box& points) {
                const SamplingGrid whole = samplingAtScale(grid, predictor.plan(), scale);
                return DeviceArray<std::int16_t>(predictor.device(), scan_.quantised(whole.part(points)));
            };
            return std::make_shared<const ProposalEvidence>(
                learn::propose(predictor, grid, read, progress, probabilities), predictor.plan(), model_.info().labels,
                grid);
        });
    }

    // A window of one patch around the click, which grows on each side where the change runs out of it.
    PredictedChange followChange(Predictor& predictor, const PromptRequest& request, const ClickEncoder& clicks) const {
        const SamplingGrid& whole = scan_.grid();
        for (Box window = firstWindow(predictor, request.anchor);;) {
            PredictedChange change = look(predictor, request, clicks, whole.part(window));
            const Box before = window;
            for (int axis = 0; axis < 3; ++axis) {
                const int more = std::max(predictor.plan().patch[axis], window.extent(axis)) * 3 / 4;
                if (change.cutAt(axis, 0) > 0) window.begin[axis] = std::max(0, window.begin[axis] - more);
                if (change.cutAt(axis, 1) > 0) window.end[axis] = std::min(whole.size[axis], window.end[axis] + more);
            }
            if (window == before) return change;
        }
    }

    [[nodiscard]] Box firstWindow(const Predictor& predictor, VoxelIndex anchor) const {
        const Size3 whole = scan_.grid().size;
        const Size3 centre = scan_.grid().nearest(Orientation(scan_.image().grid).toUpright(anchor));
        Box window;
        for (int axis = 0; axis < 3; ++axis) {
            const int extent = predictor.windowFor(whole[axis], predictor.plan().patch[axis]);
            window.begin[axis] = std::clamp(centre[axis] - extent / 2, 0, std::max(0, whole[axis] - extent));
            window.end[axis] = std::min(window.begin[axis] + extent, whole[axis]);
        }
        return window;
    }

    PredictedChange look(Predictor& predictor, const PromptRequest& request, const ClickEncoder& clicks,
                         const SamplingGrid& grid) const {
        const Device& device = predictor.device();
        std::vector<std::uint8_t> mask = sampleClasses(request.layer.mask(), clicks.classOf(), grid, 1, device.threads);
        const DeviceArray<std::int16_t> image(device, scan_.quantised(grid));
        const std::uint8_t target = clicks.target();
        std::vector<std::uint8_t> shown = mask;
        if (completes(request)) std::ranges::replace(shown, target, 0);
        const DeviceArray<std::uint8_t> maskThere(device, shown);
        std::vector<float> margin =
            predictor.marginOf(target, {image.data(), maskThere.data(), grid.size, scan_.channels()}, clicks.on(grid));
        for (std::uint8_t& value : mask) value = value == target ? 1 : 0;
        return {aimOf(request, grid), grid, std::move(margin), mask};
    }

    NetworkSegmenter& model_;
    NormalisedScan scan_;
    std::shared_ptr<const ProposalEvidence> proposal_;
};

struct PlannedSegmenter final : NetworkSegmenter {
    using NetworkSegmenter::NetworkSegmenter;

    // A network that others have trained for clicks answers them itself.
    [[nodiscard]] Capabilities capabilities() const override {
        Capabilities can = capabilitiesOf(info());
        can.givesEvidence = !info().takesPrompts || plan().architecture.prompts->planned;
        return can;
    }

    [[nodiscard]] std::unique_ptr<InferenceSession> prepare(const Image& scan, const std::stop_token& stop) override {
        return std::make_unique<PlannedSession>(*this, normalised(scan, stop));
    }
};

}  // namespace

std::unique_ptr<Segmenter> makePlannedSegmenter(Model model, const InferenceOptions& options) {
    return std::make_unique<PlannedSegmenter>(std::move(model), options);
}

}  // namespace limn::learn
