#include "engine/learn/runtime/device/Fallback.h"
#include "engine/learn/runtime/inference/Segmenters.h"

namespace limn::learn {
namespace {

class FallbackSegmenter final : public Segmenter {
public:
    FallbackSegmenter(ModelInfo info, SegmenterMaker make, const Device& gpu, Notify notify)
        : info_(std::move(info)), make_(std::move(make)), fallback_(gpu, std::move(notify)) {
        use([](Segmenter& /*made*/) {});
    }

    [[nodiscard]] const ModelInfo& info() const override { return info_; }

    void warmUp() override {
        use([](Segmenter& model) { model.warmUp(); });
    }

    [[nodiscard]] LabelMap propose(const Image& image, const Progress& progress) override {
        LabelMap proposal;
        use([&](Segmenter& model) { proposal = model.propose(image, progress); });
        return proposal;
    }

    [[nodiscard]] Region answer(const PromptRequest& question) override {
        Region advice;
        use([&](Segmenter& model) { advice = model.answer(question); });
        return advice;
    }

private:
    void use(const std::function<void(Segmenter&)>& work) {
        fallback_.run([&](const Device& device) {
            std::unique_ptr<Segmenter>& model = device.isCuda() ? onGpu_ : onCpu_;
            if (!model) model = make_(device);
            work(*model);
        });
    }

    ModelInfo info_;
    SegmenterMaker make_;
    Fallback fallback_;
    std::unique_ptr<Segmenter> onGpu_, onCpu_;
};

}  // namespace

std::unique_ptr<Segmenter> makeFallbackSegmenter(ModelInfo info, SegmenterMaker make, const Device& gpu,
                                                 Notify notify) {
    return std::make_unique<FallbackSegmenter>(std::move(info), std::move(make), gpu, std::move(notify));
}

}  // namespace limn::learn
