#include "engine/learn/runtime/inference/CheckedNetwork.h"

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/kernels/Logits.h"

namespace limn::learn {

CheckedNetwork::CheckedNetwork(const Architecture& architecture, const Device& device)
    : architecture_(architecture), device_(device) {
    // A CPU gains too little to run a window twice.
    const bool tries = device.isCuda() && gpuAt(device.cudaIndex).precision() != Precision::Float32 &&
                       architecture.prompts->precision != PromptEncoding::Precision::Mixed;
    const bool exact = architecture.prompts->precision == PromptEncoding::Precision::Float32OnCpu;
    if (tries || !exact) mixed_ = std::make_unique<Network>(architecture, device, Network::Precision::Mixed);
    if (tries || exact) exact_ = std::make_unique<Network>(architecture, device, Network::Precision::Float32);
}

void CheckedNetwork::setWeights(const float* weights) {
    for (Network* network : {mixed_.get(), exact_.get()})
        if (network != nullptr) network->setWeights(weights);
}

void CheckedNetwork::predict(const float* inputs, int samples, Size3 size, float* logits) {
    if (mixed_ && exact_) return compare(inputs, samples, size, logits);
    (mixed_ ? mixed_ : exact_)->predict(inputs, samples, size, logits);
}

void CheckedNetwork::warmUp(const float* inputs, Size3 size, float* logits) {
    for (Network* network : {mixed_.get(), exact_.get()})
        if (network != nullptr) network->predict(inputs, 1, size, logits);
}

void CheckedNetwork::compare(const float* inputs, int samples, Size3 size, float* logits) {
    const int outputs = architecture_.outputs();
    const std::int64_t each = outputs * size.voxels();
    const DeviceArray<float> rounded(device_, samples * each), table(device_, 2 * size.rows()),
        sums(device_, 2 * samples);
    mixed_->predict(inputs, samples, size, rounded.data());
    exact_->predict(inputs, samples, size, logits);
    for (int sample = 0; sample < samples; ++sample) {
        launch(device_, CountDisagreement{{logits + sample * each, size, outputs},
                                          {rounded.data() + sample * each, size, outputs},
                                          architecture_.regions > 0,
                                          table.data()});
        launch(device_, SumColumns{table.data(), size.rows(), 2, sums.data() + 2 * sample});
    }
    double labelled = 0, differing = 0;
    const std::vector<float> counts = sums.download();
    for (std::size_t at = 0; at < counts.size(); at += 2) {
        labelled += counts[at];
        differing += counts[at + 1];
    }

    constexpr double fewestToJudgeBy = 5 / mostDiffering;
    if (labelled < fewestToJudgeBy) return;
    if (differing > mostDiffering * labelled) return mixed_.reset();
    exact_.reset();
    // The same clicks must give the same mask the next time.
    copyBytes(device_, logits, rounded.data(), rounded.size() * sizeof(float));
}

}  // namespace limn::learn
