#include "engine/learn/runtime/inference/NetworkSegmenter.h"

#include "engine/core/segmenter/InputCheck.h"

namespace limn::learn {

NetworkSegmenter::NetworkSegmenter(Model model, const InferenceOptions& options)
    : model_(std::move(model)), options_(options), fallback_(options.device, options.notify) {
    fallback_.run([&](const Device& device) { predictorOn(device); });
    // Else the weights stay on the host too: a GPU that has failed cannot give them back, and the file may be gone.
    if (!fallback_.isPossible()) model_.weights = std::vector<float>();
    model_.trainingState.clear();
}

void NetworkSegmenter::warmUp() {
    fallback_.run([&](const Device& device) {
        Predictor& predictor = predictorOn(device);
        for (const Size3 shape : shapesToWarm(predictor)) predictor.warmUp(shape);
    });
}

NormalisedScan NetworkSegmenter::normalised(const Image& scan, const std::stop_token& stop) const {
    return {scan, model_.plan, options_.device.threads, channelsFor(capabilities(), scan), stop};
}

std::vector<Size3> NetworkSegmenter::shapesToWarm(const Predictor& predictor) const {
    if (!predictor.device().isCuda()) return {};
    return {predictor.defaultWindow(model_.plan.patch)};
}

Predictor& NetworkSegmenter::predictorOn(const Device& device) {
    std::unique_ptr<Predictor>& predictor = device.isCuda() ? onGpu_ : onCpu_;
    if (!predictor) predictor = std::make_unique<Predictor>(model_, device, options_.windows);
    return *predictor;
}

}  // namespace limn::learn
