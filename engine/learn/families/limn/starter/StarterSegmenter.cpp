#include "engine/learn/families/limn/starter/StarterSegmenter.h"

#include <algorithm>

#include "engine/core/Error.h"
#include "engine/core/geometry/Path.h"
#include "engine/core/segmenter/InputProfile.h"
#include "engine/core/segmenter/Seeds.h"
#include "engine/learn/families/limn/starter/Search.h"

namespace limn::learn {
namespace {

struct Meaning {
    Output output;
    float leniency;
};
constexpr std::array<Meaning, 5> meanings{
    {{Output::Best, 0}, {Output::Whole, 0}, {Output::Part, 0}, {Output::Best, -2.5F}, {Output::Best, 2.5F}}};

// Each new shape costs cuDNN longer than a click may take, so a GPU keeps to a cube, a larger one, rods and slabs.
std::vector<Size3> shapesOnGpu(Size3 window) {
    const auto scaled = [&](int x, int y, int z) {
        return Size3{window.x * x / 48 * 8, window.y * y / 48 * 8, window.z * z / 48 * 8};
    };
    return {window,           scaled(8, 8, 8),   scaled(14, 6, 6),  scaled(6, 14, 6),
            scaled(6, 6, 14), scaled(5, 10, 10), scaled(10, 5, 10), scaled(10, 10, 5)};
}

// The starter has learned no oblique outline, so it is given points: those around the lasso, and then its middle.
void addAsPoints(Query& query, const Prompt& lasso) {
    const Orientation orientation(query.mask.grid);
    for (const Seed& hint : guidanceOf(lasso, query.mask.grid).hints)
        if (lasso.include) query.strokes.push_back({{orientation.toUpright(hint.voxel)}, false});
    query.strokes.push_back({{query.anchor}, lasso.include});
    query.encloses = false;
    query.bounds = Box::around(query.anchor);
}

void addAsDrawn(Query& query, Prompt prompt, bool isEarlier) {
    if (prompt.isObliqueLasso()) return isEarlier ? void() : addAsPoints(query, prompt);
    const Orientation orientation(query.mask.grid);
    const Grid upright{.size = orientation.uprightGrid().size, .spacingMm = orientation.uprightGrid().spacingMm};
    for (VoxelIndex& point : prompt.points) point = orientation.toUpright(point);
    if (!prompt.encloses()) {
        Stroke stroke{tracePath(prompt.points, upright), prompt.include};
        // What the user has since contradicted no longer counts.
        if (isEarlier)
            std::erase_if(stroke.voxels, [&](VoxelIndex voxel) {
                return (query.mask.at(orientation.toFile(voxel)) == query.label) != prompt.include;
            });
        query.strokes.push_back(std::move(stroke));
        return;
    }
    // Of earlier ones, only that counts with which the label's piece began.
    const Box bounds = prompt.bounds();
    const auto isOnPiece = [&](const Stroke& stroke) {
        return std::ranges::any_of(stroke.voxels, [&](VoxelIndex voxel) { return query.labelBox.contains(voxel); });
    };
    const bool began = 4 * bounds.intersected(query.labelBox).voxelCount() > bounds.voxelCount() && !query.enclosure &&
                       std::ranges::none_of(query.strokes, isOnPiece);
    const bool delimits = prompt.include && (isEarlier ? began : !query.mends());
    if (isEarlier && !delimits) return;
    if (prompt.kind == PromptKind::Box)
        query.enclosure.emplace(bounds, delimits);
    else
        query.enclosure.emplace(enclosedBy(prompt, upright), delimits, upright.spacingMm);
}

Query queryOf(const PromptRequest& request, const Image& scan, Units units, const Plan& plan) {
    const Orientation orientation(scan.grid);
    const Prompt& prompt = request.prompt;
    Query query{.scan = scan,
                .units = units,
                .mask = request.layer.mask(),
                .label = prompt.label,
                .labelBox = orientation.toUpright(request.labelBox),
                .include = prompt.include,
                .bounds = orientation.toUpright(prompt.bounds()),
                .anchor = orientation.toUpright(request.anchor),
                .encloses = prompt.encloses(),
                .completes = completes(request),
                .logOdds = request.logOdds};
    if (takesOnlyPoints(plan.architecture)) {
        for (const Seed& seed : seedsOf(request))
            if (seed.include || seed.label == prompt.label)
                query.strokes.push_back(
                    {{orientation.toUpright(seed.voxel)}, seed.include && seed.label == prompt.label});
        return query;
    }
    for (const Prompt& earlier : request.layer.prompts())
        if (earlier.label == prompt.label) addAsDrawn(query, earlier, true);
    addAsDrawn(query, prompt, false);
    return query;
}

class StarterSession final : public InferenceSession {
public:
    StarterSession(NetworkSegmenter& model, const Image& scan)
        : model_(model), scan_(scan), units_(inputsOf(scan).front().units) {}

    [[nodiscard]] LabelMap propose(const Progress& /*progress*/) override {
        throw Error("This model knows no labels, so it only answers prompts.");
    }

    [[nodiscard]] Region answer(const PromptRequest& request) override {
        return model_.compute([&](Predictor& predictor) {
            const Plan& plan = predictor.plan();
            const Device& device = predictor.device();
            const Query query = queryOf(request, scan_, units_, plan);
            const Meaning meaning = meanings.at(request.choice);
            Search search(query,
                          {.patch = plan.patch,
                           .shapes = device.isCuda() ? shapesOnGpu(plan.patch) : std::vector<Size3>(),
                           .output = meaning.output,
                           .leniency = meaning.leniency,
                           .follows = !takesOnlyPoints(plan.architecture),
                           .weighs = request.choice == 0,  // The other answers are a way out where that misleads.
                           .threads = device.threads});
            while (const std::optional<SamplingGrid> window = search.next()) {
                inputs_.resize(static_cast<std::size_t>(Input::Count) * window->size.voxels());
                search.writeInputs(*window, inputs_);
                search.take(predictor.logitsOf(window->size, inputs_));
            }
            return search.answer();
        });
    }

private:
    NetworkSegmenter& model_;
    const Image& scan_;
    Units units_;
    std::vector<float> inputs_;  ///< Kept, so that each window need not wait for fresh pages.
};

class StarterSegmenter final : public NetworkSegmenter {
public:
    StarterSegmenter(Model model, const InferenceOptions& options, int answers)
        : NetworkSegmenter(std::move(model), options), answers_(answers) {}

    [[nodiscard]] Capabilities capabilities() const override {
        Capabilities can = capabilitiesOf(info());
        can.answers = answers_;
        return can;
    }

    [[nodiscard]] std::unique_ptr<InferenceSession> prepare(const Image& scan,
                                                            const std::stop_token& /*stop*/) override {
        return std::make_unique<StarterSession>(*this, scan);
    }

private:
    [[nodiscard]] std::vector<Size3> shapesToWarm(const Predictor& predictor) const override {
        const Size3 window = predictor.plan().patch;
        return predictor.device().isCuda() ? shapesOnGpu(window) : std::vector{window};
    }

    int answers_;
};

}  // namespace

std::unique_ptr<Segmenter> makeStarterSegmenter(Model model, const InferenceOptions& options) {
    const int answers = takesOnlyPoints(model.plan.architecture) ? 1 : static_cast<int>(meanings.size());
    return std::make_unique<StarterSegmenter>(std::move(model), InferenceOptions{options.device, {}, options.notify},
                                              answers);
}

}  // namespace limn::learn
