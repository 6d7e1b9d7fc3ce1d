#pragma once

#include <memory>
#include <type_traits>
#include <vector>

#include "engine/core/segmenter/Segmenter.h"
#include "engine/learn/runtime/device/Fallback.h"
#include "engine/learn/runtime/inference/Predictor.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {

struct InferenceOptions {
    Device device{};
    WindowSettings windows{};
    Notify notify{};  ///< See Fallback.
};

/// What all segmenters of one network share. It runs on a device, and on the CPU whenever that is a GPU that is full
/// or has failed, so its sessions keep their own data on the host.
class NetworkSegmenter : public Segmenter {
public:
    NetworkSegmenter(Model model, const InferenceOptions& options);

    [[nodiscard]] const ModelInfo& info() const final { return model_.info; }
    [[nodiscard]] const Plan& plan() const { return model_.plan; }
    void warmUp() final;

    /// The scan's channels as the network takes them. Throws and stops as `prepare` does.
    [[nodiscard]] NormalisedScan normalised(const Image& scan, const std::stop_token& stop) const;

    /// Calls `work` with a Predictor, and again with the CPU's if a GPU fails it.
    template <class Work>
    [[nodiscard]] auto compute(const Work& work) {
        std::invoke_result_t<Work, Predictor&> result;
        fallback_.run([&](const Device& device) { result = work(predictorOn(device)); });
        return result;
    }

private:
    /// The shapes of window that are worth preparing for prompts.
    [[nodiscard]] virtual std::vector<Size3> shapesToWarm(const Predictor& predictor) const;
    Predictor& predictorOn(const Device& device);

    Model model_;
    InferenceOptions options_;
    Fallback fallback_;
    std::unique_ptr<Predictor> onGpu_, onCpu_;
};

/// For a model of named labels, which works in windows at the spacing that it was trained at.
[[nodiscard]] std::unique_ptr<Segmenter> makePlannedSegmenter(Model model, const InferenceOptions& options);

}  // namespace limn::learn
