#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/core/Error.h"
#include "engine/learn/families/limn/Viewfinder.h"
#include "engine/learn/runtime/inference/Predictor.h"
#include "engine/learn/runtime/inference/Segmenters.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {
namespace {

// Each new shape costs cuDNN longer than a click may take, so a GPU keeps to a cube, a larger one, rods and slabs.
std::vector<Size3> shapesOnGpu(Size3 window) {
    const auto scaled = [&](int x, int y, int z) {
        return Size3{window.x * x / 48 * 8, window.y * y / 48 * 8, window.z * z / 48 * 8};
    };
    return {window,           scaled(8, 8, 8),   scaled(14, 6, 6),  scaled(6, 14, 6),
            scaled(6, 6, 14), scaled(5, 10, 10), scaled(10, 5, 10), scaled(10, 10, 5)};
}

struct View {
    std::vector<float> image;
    Change change;

    [[nodiscard]] bool isCut() const {
        int points = 0;
        for (int face = 0; face < 6; ++face) points += change.cutAt(face / 2, face % 2);
        return points > 4;
    }

    // Inside a large, even organ the network tends to outline a speck of noise. A true small lesion differs from what
    // lies around it by more than that varies.
    [[nodiscard]] bool isSpeck() const {
        constexpr std::size_t small = 2000;
        if (change.size() > small) return false;
        const Field field = change.field();
        const Size3 size = field.lattice.size;
        const Box near = field.box.grown({8, 8, 8}).intersected({{}, {size.x, size.y, size.z}});
        std::vector<float> inside, around;
        for (int z = near.begin.k; z < near.end.k; ++z)
            for (int y = near.begin.j; y < near.end.j; ++y)
                for (std::int64_t at = size.offset(near.begin.i, y, z); at < size.offset(near.end.i, y, z); ++at)
                    (field.values[at] > 0 ? inside : around).push_back(image[at]);
        const Moments surroundings = momentsOf(around);
        return std::abs(momentsOf(inside).mean - surroundings.mean) <= 2.2 * surroundings.deviation;
    }
};

// One answer to one prompt.
class Zoom {
public:
    Zoom(const PromptRequest& question, Predictor& predictor, Size3 window, const Device& device)
        : question_(question),
          predictor_(predictor),
          window_(window),
          device_(device),
          orientation_(question.image.grid),
          finder_(orientation_.uprightGrid(), orientation_.toUpright(question.anchor.voxel)),
          completes_(completes(question)),
          corrects_(!completes_ && !question.labelBox.empty() &&
                    question.labelBox.grown({4, 4, 4}).contains(question.anchor.voxel)),
          classOf_(question.anchor.label + 1) {
        classOf_.back() = 1;
    }

    Region answer() {
        View view = zoomOut();
        const Box found = finder_.voxelsOf(view.change);
        const SamplingGrid closer = device_.isCuda() ? finder_.closestOn(found, shapesOnGpu(window_))
                                                     : finder_.closestOn(found, window_.voxels() * 3 / 2);
        if (finder_.stepMm(closer) < 0.8 * finder_.stepMm(view.change.lattice())) view = refine(view, closer);
        return toScan(view.change.field(), question_.image, view.image, device_.threads);
    }

private:
    // Starts close, so that small things are seen, and zooms out until the change fits and the network is sure of it.
    // It is slow to go wider than an organ: there the network sees a limb or a whole body as one structure, and too
    // much is harder to mend than too little.
    View zoomOut() {
        constexpr double growth = 1.5, organMm = 2;
        Box focus = orientation_.toUpright(question_.promptBox);
        double stepMm = std::max(finder_.finestMm(), 1.3 * finder_.longestMm(focus) / window_.x);
        if (corrects_)
            stepMm = std::max(stepMm, 0.5 * finder_.longestMm(orientation_.toUpright(question_.labelBox)) / window_.x);

        std::optional<View> best;
        double bestScore = 0;
        // For a label's first prompt an unsure wide view earns one more look, which counts only if it is plainly sure.
        int doubts = 0;
        while (true) {
            View view = look(finder_.windowOn(focus, stepMm, window_));
            focus = finder_.voxelsOf(view.change);
            const bool last = stepMm * window_.x > 1.3 * finder_.longestMm(), wide = stepMm > organMm;
            const double certainty = view.change.stability() - (!corrects_ && !completes_ && view.isSpeck() ? 0.3 : 0);
            const bool counts = doubts == 0 || certainty > 0.65;
            if (counts && (last || !view.isCut() || (wide && certainty < 0.75))) {
                // Doubt grows with the outline's length, so a wider view may be a little less sure and still be better.
                if (const double score = certainty + 0.1 * std::log(stepMm); !best || score > bestScore) {
                    best = std::move(view);
                    bestScore = score;
                }
                if ((wide && !question_.labelBox.empty()) || certainty > (corrects_ ? 0.3 : 0.55))
                    return std::move(*best);
                if (wide) ++doubts;
            }
            if (!counts) ++doubts;
            if (last || doubts == 2) return std::move(*best);
            // The finest scales are passed over in larger strides, to keep a click on a large organ quick.
            stepMm = std::max(growth * stepMm, std::min(2.5 * stepMm, 1.45));
        }
    }

    [[nodiscard]] std::vector<float> imageOn(const SamplingGrid& lattice) const {
        return sampleImage(question_.image, 0, lattice, 3, device_.threads);
    }
    [[nodiscard]] std::vector<std::uint8_t> maskOn(const SamplingGrid& lattice) const {
        return sampleClasses(question_.mask, classOf_, lattice, 1, device_.threads);
    }
    std::vector<float> margin(const SamplingGrid& lattice, const std::vector<float>& image,
                              const std::vector<std::uint8_t>& mask) {
        Margin lead(device_, lattice.size, 1);
        lead.add(predictor_.look(lattice.size, image, mask, clicksOn(lattice, question_, classOf_)).slab());
        return lead.download();
    }

    [[nodiscard]] bool showsIncludeClick(const SamplingGrid& lattice) const {
        const Box points{{}, {lattice.size.x, lattice.size.y, lattice.size.z}};
        return std::ranges::any_of(clicksOn(lattice, question_, classOf_), [&](const Click& click) {
            return click.target == 1 && points.contains({click.x, click.y, click.z});
        });
    }

    // Whether the label's piece lies in just one or two of several slices.
    [[nodiscard]] bool isAtSheet() const {
        return std::ranges::any_of(std::array{0, 1, 2}, [&](int axis) {
            return question_.labelBox.extent(axis) <= 2 && question_.image.grid.size[axis] > 2;
        });
    }

    View look(const SamplingGrid& lattice) {
        const bool include = question_.anchor.include;
        std::vector<float> image = imageOn(lattice);
        const std::vector<std::uint8_t> mask = maskOn(lattice);
        const std::vector<std::uint8_t> noMask(mask.size());
        std::vector<float> lead = margin(lattice, image, completes_ ? noMask : mask);
        if (corrects_ && (showsIncludeClick(lattice) || isAtSheet())) {
            // The network trusts a mask even where it is badly wrong, so it is also asked what the clicks alone say.
            // Without an include click they would say that there is nothing, which is likely only of a sheet.
            const std::vector<float> afresh = margin(lattice, image, noMask);
            const float share = include ? 0.4F : 0.5F;
            for (std::size_t at = 0; at < lead.size(); ++at)
                lead[at] += share * (bounded(afresh[at], -5, 5) - bounded(lead[at], -5, 5));
        } else if (include && finder_.stepMm(lattice) > 1.4) {
            // With one click the extent is a guess, and the best guess takes voxels that are less than half likely.
            for (float& value : lead) value += 0.5F;
        }
        return {std::move(image), {question_, lattice, std::move(lead), mask}};
    }

    // The coarse answer goes in as the mask, and keeps half the say, so the outline moves only where it was unsure.
    View refine(const View& coarse, const SamplingGrid& lattice) {
        const bool include = question_.anchor.include;
        const std::vector<float> urge =
            interpolate(coarse.change.field().values, coarse.change.lattice(), lattice, device_.threads);
        std::vector<float> image = imageOn(lattice);
        const std::vector<std::uint8_t> mask = maskOn(lattice);
        std::vector<std::uint8_t> sketch = mask;
        for (std::size_t at = 0; at < sketch.size(); ++at)
            if (urge[at] > 0) sketch[at] = include ? 1 : 0;
        std::vector<float> lead = margin(lattice, image, sketch);
        for (std::size_t at = 0; at < lead.size(); ++at)
            lead[at] = (bounded(lead[at], -7, 7) + (include ? urge[at] : -urge[at])) / 2;
        return {std::move(image), {question_, lattice, std::move(lead), mask}};
    }

    const PromptRequest& question_;
    Predictor& predictor_;
    Size3 window_;
    const Device& device_;
    Orientation orientation_;
    Viewfinder finder_;
    bool completes_;
    bool corrects_;  ///< Whether the prompt mends one place of a structure that is already there.
    std::vector<std::uint8_t> classOf_;
};

class ZoomingSegmenter final : public Segmenter {
public:
    ZoomingSegmenter(const Model& model, const Device& device)
        : info_(model.info), window_(model.plan.patch), device_(device), predictor_(model, device) {
        predictor_.warmUp(window_);
    }

    [[nodiscard]] const ModelInfo& info() const override { return info_; }

    void warmUp() override {
        if (device_.isCuda())
            for (const Size3 shape : shapesOnGpu(window_)) predictor_.warmUp(shape);
    }

    [[nodiscard]] LabelMap propose(const Image& /*image*/, const Progress& /*progress*/) override {
        throw Error(
            "This model knows no labels, so it only answers clicks. Train one on labelled cases to get proposals.");
    }

    [[nodiscard]] Region answer(const PromptRequest& question) override {
        return Zoom(question, predictor_, window_, device_).answer();
    }

private:
    ModelInfo info_;
    Size3 window_;
    Device device_;
    Predictor predictor_;
};

}  // namespace

std::unique_ptr<Segmenter> makeZoomingSegmenter(const Model& model, const Device& device) {
    return std::make_unique<ZoomingSegmenter>(model, device);
}

}  // namespace limn::learn
