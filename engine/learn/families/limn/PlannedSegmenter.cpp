#include <algorithm>

#include "engine/core/Error.h"
#include "engine/learn/runtime/inference/Change.h"
#include "engine/learn/runtime/inference/Segmenters.h"
#include "engine/learn/runtime/inference/ToLabels.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {
namespace {

class PlannedSegmenter final : public Segmenter {
public:
    PlannedSegmenter(const Model& model, const Device& device, const WindowSettings& windows)
        : info_(model.info), plan_(model.plan), device_(device), predictor_(model, device, windows) {}

    [[nodiscard]] const ModelInfo& info() const override { return info_; }

    void warmUp() override {
        if (device_.isCuda()) predictor_.warmUp(predictor_.defaultWindow(plan_.patch));
    }

    [[nodiscard]] LabelMap propose(const Image& image, const Progress& progress) override {
        const SamplingGrid lattice = plannedLattice(image, plan_);
        const DeviceArray<std::int16_t> prepared(device_, prepareImage(image, plan_, lattice, device_.threads));
        LabelPainter painter(lattice, image.grid, info_.labels, device_);
        predictor_.slide(
            {prepared.data(), nullptr, lattice.size, image.channels}, [&](const Slab& slab) { painter.add(slab); },
            progress);
        return painter.take();
    }

    // A window of one patch around the click, which grows on each side where the change runs out of it.
    [[nodiscard]] Region answer(const PromptRequest& question) override {
        const SamplingGrid whole = plannedLattice(question.image, plan_);
        const std::vector<std::uint8_t> classOf = classesByName(question.labels, info_.labels);
        if (question.anchor.label >= classOf.size() || classOf[question.anchor.label] == 0)
            throw Error("The model has not learned this label.");

        for (Box window = firstWindow(question, whole);;) {
            const SamplingGrid lattice = whole.part({window.begin.i, window.begin.j, window.begin.k},
                                                    {window.extent(0), window.extent(1), window.extent(2)});
            const Change change = look(question, lattice, classOf);
            const Box before = window;
            for (int axis = 0; axis < 3; ++axis) {
                const int more = std::max(plan_.patch[axis], window.extent(axis)) * 3 / 4;
                if (change.cutAt(axis, 0) > 0) window.begin[axis] = std::max(0, window.begin[axis] - more);
                if (change.cutAt(axis, 1) > 0) window.end[axis] = std::min(whole.size[axis], window.end[axis] + more);
            }
            if (window != before) continue;
            const Field field = change.fieldNearby();
            return toScan(field, question.image, sampleImage(question.image, 0, field.lattice, 3, device_.threads),
                          device_.threads);
        }
    }

private:
    [[nodiscard]] Box firstWindow(const PromptRequest& question, const SamplingGrid& whole) const {
        const Size3 anchor = whole.nearest(Orientation(question.image.grid).toUpright(question.anchor.voxel));
        Box window;
        for (int axis = 0; axis < 3; ++axis) {
            const int extent = predictor_.windowFor(whole.size[axis], plan_.patch[axis]);
            window.begin[axis] = std::clamp(anchor[axis] - extent / 2, 0, std::max(0, whole.size[axis] - extent));
            window.end[axis] = std::min(window.begin[axis] + extent, whole.size[axis]);
        }
        return window;
    }

    Change look(const PromptRequest& question, const SamplingGrid& lattice, const std::vector<std::uint8_t>& classOf) {
        std::vector<std::uint8_t> mask = sampleClasses(question.mask, classOf, lattice, 1, device_.threads);
        const DeviceArray<std::int16_t> image(device_, prepareImage(question.image, plan_, lattice, device_.threads));
        const std::uint8_t target = classOf[question.anchor.label];
        std::vector<std::uint8_t> shown = mask;
        if (completes(question)) std::ranges::replace(shown, target, 0);
        const DeviceArray<std::uint8_t> maskThere(device_, shown);
        std::vector<float> margin =
            predictor_.marginOf(target, {image.data(), maskThere.data(), lattice.size, info_.imageChannels},
                                clicksOn(lattice, question, classOf));
        for (std::uint8_t& value : mask) value = value == target ? 1 : 0;
        return {question, lattice, std::move(margin), mask};
    }

    ModelInfo info_;
    Plan plan_;
    Device device_;
    Predictor predictor_;
};

}  // namespace

std::unique_ptr<Segmenter> makePlannedSegmenter(const Model& model, const Device& device,
                                                const WindowSettings& windows) {
    return std::make_unique<PlannedSegmenter>(model, device, windows);
}

}  // namespace limn::learn
