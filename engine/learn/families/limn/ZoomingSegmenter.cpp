#include "engine/learn/families/limn/Limn.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/core/Error.h"
#include "engine/learn/families/limn/WindowPlacer.h"
#include "engine/learn/runtime/inference/ClickEncoder.h"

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
    PredictedChange change;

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
        const Size3 size = field.grid.size;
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
    Zoom(const PromptRequest& request, const Image& scan, Predictor& predictor)
        : request_(request),
          scan_(scan),
          predictor_(predictor),
          window_(predictor.plan().patch),
          device_(predictor.device()),
          orientation_(request.draft.grid()),
          placer_(orientation_.uprightGrid(), orientation_.toUpright(request.anchor)),
          completes_(completes(request)),
          corrects_(!completes_ && !request.labelBox.empty() &&
                    request.labelBox.grown({4, 4, 4}).contains(request.anchor)),
          clicks_(request, {}) {}

    Region answer() {
        View view = zoomOut();
        const Box found = placer_.voxelsOf(view.change);
        const SamplingGrid closer = device_.isCuda() ? placer_.closestOn(found, shapesOnGpu(window_))
                                                     : placer_.closestOn(found, window_.voxels() * 3 / 2);
        if (placer_.stepMm(closer) < 0.8 * placer_.stepMm(view.change.grid())) view = refine(view, closer);
        return toScan(view.change.field(), scan_, 0, view.image, device_.threads);
    }

private:
    // Starts close, so that small things are seen, and zooms out until the change fits and the network is sure of it.
    // It is slow to go wider than an organ: there the network sees a limb or a whole body as one structure, and too
    // much is harder to mend than too little.
    View zoomOut() {
        constexpr double growth = 1.5, organMm = 2;
        Box focus = orientation_.toUpright(request_.prompt.bounds());
        double stepMm = std::max(placer_.finestMm(), 1.3 * placer_.longestMm(focus) / window_.x);
        if (corrects_)
            stepMm = std::max(stepMm, 0.5 * placer_.longestMm(orientation_.toUpright(request_.labelBox)) / window_.x);

        std::optional<View> best;
        double bestScore = 0;
        // For a label's first prompt an unsure wide view earns one more look, which counts only if it is plainly sure.
        int unsureViews = 0;
        while (true) {
            View view = look(placer_.windowOn(focus, stepMm, window_));
            focus = placer_.voxelsOf(view.change);
            const bool last = stepMm * window_.x > 1.3 * placer_.longestMm(), wide = stepMm > organMm;
            const double certainty = view.change.stability() - (!corrects_ && !completes_ && view.isSpeck() ? 0.3 : 0);
            const bool counts = unsureViews == 0 || certainty > 0.65;
            if (counts && (last || !view.isCut() || (wide && certainty < 0.75))) {
                // Uncertainty grows with the outline's length, so a wider view may be a little less sure and still be
                // better.
                if (const double score = certainty + 0.1 * std::log(stepMm); !best || score > bestScore) {
                    best = std::move(view);
                    bestScore = score;
                }
                if ((wide && !request_.labelBox.empty()) || certainty > (corrects_ ? 0.3 : 0.55))
                    return std::move(*best);
                if (wide) ++unsureViews;
            }
            if (!counts) ++unsureViews;
            if (last || unsureViews == 2) return std::move(*best);
            // The finest scales are passed over in larger strides, to keep a click on a large organ quick.
            stepMm = std::max(growth * stepMm, std::min(2.5 * stepMm, 1.45));
        }
    }

    [[nodiscard]] std::vector<float> imageOn(const SamplingGrid& grid) const {
        return sampleImage(scan_, 0, grid, 3, device_.threads);
    }
    [[nodiscard]] std::vector<std::uint8_t> maskOn(const SamplingGrid& grid) const {
        return sampleClasses(request_.draft.mask(), clicks_.classOf(), grid, 1, device_.threads);
    }
    std::vector<float> margin(const SamplingGrid& grid, const std::vector<float>& image,
                              const std::vector<std::uint8_t>& mask) {
        Margin lead(device_, grid.size, 1);
        lead.add(predictor_.look(grid.size, image, mask, clicks_.on(grid)).slab());
        return lead.download();
    }

    [[nodiscard]] bool showsIncludeClick(const SamplingGrid& grid) const {
        const Box points{{}, {grid.size.x, grid.size.y, grid.size.z}};
        return std::ranges::any_of(clicks_.on(grid), [&](const Click& click) {
            return click.target == 1 && points.contains({click.x, click.y, click.z});
        });
    }

    // Whether the label's piece lies in just one or two of several slices.
    [[nodiscard]] bool isAtSheet() const {
        return std::ranges::any_of(std::array{0, 1, 2}, [&](int axis) {
            return request_.labelBox.extent(axis) <= 2 && request_.draft.grid().size[axis] > 2;
        });
    }

    View look(const SamplingGrid& grid) {
        const bool include = request_.prompt.include;
        std::vector<float> image = imageOn(grid);
        const std::vector<std::uint8_t> mask = maskOn(grid);
        const std::vector<std::uint8_t> noMask(mask.size());
        std::vector<float> lead = margin(grid, image, completes_ ? noMask : mask);
        if (corrects_ && (showsIncludeClick(grid) || isAtSheet())) {
            // The network trusts a mask even where it is badly wrong, so it is also asked what the clicks alone say.
            // Without an include click they would say that there is nothing, which is likely only of a sheet.
            const std::vector<float> afresh = margin(grid, image, noMask);
            const float share = include ? 0.4F : 0.5F;
            for (std::size_t at = 0; at < lead.size(); ++at)
                lead[at] += share * (bounded(afresh[at], -5, 5) - bounded(lead[at], -5, 5));
        } else if (include && placer_.stepMm(grid) > 1.4) {
            // With one click the extent is a guess, and the best guess takes voxels that are less than half likely.
            for (float& value : lead) value += 0.5F;
        }
        return {std::move(image), {request_, grid, std::move(lead), mask}};
    }

    // The coarse answer goes in as the mask, and keeps half the say, so the outline moves only where it was unsure.
    View refine(const View& coarse, const SamplingGrid& grid) {
        const bool include = request_.prompt.include;
        const std::vector<float> score =
            interpolate(coarse.change.field().values, coarse.change.grid(), grid, device_.threads);
        std::vector<float> image = imageOn(grid);
        const std::vector<std::uint8_t> mask = maskOn(grid);
        std::vector<std::uint8_t> sketch = mask;
        for (std::size_t at = 0; at < sketch.size(); ++at)
            if (score[at] > 0) sketch[at] = include ? 1 : 0;
        std::vector<float> lead = margin(grid, image, sketch);
        for (std::size_t at = 0; at < lead.size(); ++at)
            lead[at] = (bounded(lead[at], -7, 7) + (include ? score[at] : -score[at])) / 2;
        return {std::move(image), {request_, grid, std::move(lead), mask}};
    }

    const PromptRequest& request_;
    const Image& scan_;
    Predictor& predictor_;
    Size3 window_;
    const Device& device_;
    Orientation orientation_;
    WindowPlacer placer_;
    bool completes_;
    bool corrects_;  ///< Whether the prompt mends one place of a structure that is already there.
    ClickEncoder clicks_;
};

// Each prompt is seen at a scale of its own, so there is nothing to prepare.
class ZoomingSession final : public InferenceSession {
public:
    ZoomingSession(NetworkSegmenter& model, const Image& scan) : model_(model), scan_(scan) {}

    [[nodiscard]] LabelMap propose(const Progress& /*progress*/) override {
        throw Error("This model knows no labels, so it only answers prompts.");
    }

    [[nodiscard]] Region answer(const PromptRequest& request) override {
        return model_.compute([&](Predictor& predictor) { return Zoom(request, scan_, predictor).answer(); });
    }

private:
    NetworkSegmenter& model_;
    const Image& scan_;
};

struct ZoomingSegmenter final : NetworkSegmenter {
    using NetworkSegmenter::NetworkSegmenter;

    [[nodiscard]] std::unique_ptr<InferenceSession> prepare(const Image& scan,
                                                            const std::stop_token& /*stop*/) override {
        return std::make_unique<ZoomingSession>(*this, scan);
    }

    [[nodiscard]] std::vector<Size3> shapesToWarm(const Predictor& predictor) const override {
        const Size3 window = predictor.plan().patch;
        return predictor.device().isCuda() ? shapesOnGpu(window) : std::vector{window};
    }
};

}  // namespace

std::unique_ptr<Segmenter> makeZoomingSegmenter(Model model, const InferenceOptions& options) {
    return std::make_unique<ZoomingSegmenter>(std::move(model), InferenceOptions{options.device, {}, options.notify});
}

}  // namespace limn::learn
