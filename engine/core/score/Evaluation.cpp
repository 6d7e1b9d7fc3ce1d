#include "engine/core/score/Evaluation.h"

#include <algorithm>
#include <set>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/score/SimulatedUser.h"
#include "engine/core/volume/Pieces.h"

namespace limn {

Spans unjudgedVoxels(const Image& image, const LabelMap& truth, std::optional<LabelValue> ignored) {
    if (!ignored) return image.unmeasured;
    const Spans all = spansOf(truth.grid.bounds(), truth.grid);
    return united(image.unmeasured, selected(truth, all, [&](LabelValue value) { return value == *ignored; }));
}

Reference::Reference(const Image& image, const Flattened& truth, std::vector<LabelValue> unannotated,
                     std::optional<LabelValue> ignored)
    : hasSpacing_(image.hasSpacing),
      unannotated_(std::move(unannotated)),
      unjudged_(unjudgedVoxels(image, truth.mask, ignored)),
      truth_(*judged(truth.mask, spareTruth_)),
      coveredInTruth_(judged(truth.covered)) {}

std::vector<LabelScore> Reference::score(const LabelMap& mask, const std::vector<Structure>& structures,
                                         double toleranceMm, const SpansByLabel& covered) const {
    LabelMap spare;
    std::vector<LabelScore> scores =
        scoreStructures(truth_, *judged(mask, spare), structures, toleranceMm, {coveredInTruth_, judged(covered)});
    for (std::size_t index = 0; index < structures.size(); ++index) {
        const std::vector<LabelValue>& values = structures[index].values;
        if (std::ranges::find_first_of(values, unannotated_) != values.end()) scores[index] = {};
        if (!hasSpacing_) scores[index].surface.reset();
    }
    return scores;
}

std::optional<Seed> Reference::nextClick(const LabelMap& mask, LabelScheme labels) const {
    std::erase_if(labels, [&](const Label& label) { return std::ranges::count(unannotated_, label.value) > 0; });
    LabelMap spare;
    return limn::nextClick(truth_, *judged(mask, spare), labels);
}

const LabelMap* Reference::judged(const LabelMap& mask, LabelMap& spare) const {
    if (unjudged_.empty()) return &mask;
    eraseVoxels(spare = mask, unjudged_);
    return &spare;
}

SpansByLabel Reference::judged(SpansByLabel voxels) const {
    for (auto& [label, spans] : voxels) spans = without(spans, unjudged_);
    return voxels;
}

Evaluation::Evaluation(Models& models, LabelScheme labels, const std::vector<int>& clickCounts,
                       std::vector<Structure> structures, double toleranceMm)
    : models_(models),
      labels_(std::move(labels)),
      structures_(structures.empty() ? structuresOf(labels_) : std::move(structures)),
      toleranceMm_(toleranceMm) {
    for (Label& label : labels_) label.locked = false;
    for (const int clicks : std::set(clickCounts.begin(), clickCounts.end()))
        rows_.push_back({clicks, std::vector<ScoreSummary>(structures_.size())});
}

std::vector<std::vector<LabelScore>> Evaluation::addCase(const std::shared_ptr<const Image>& image,
                                                         const Flattened& truth,
                                                         const std::vector<LabelValue>& unannotated,
                                                         std::optional<LabelValue> ignored,
                                                         const std::function<void(const LabelMap&)>& seen) {
    if (truth.mask.grid.size != image->grid.size) throw Error("The label is not on the image's grid.");
    models_.open(image);
    Draft draft{LabelMap(image->grid)};
    if (const Segmenter* own = models_.own(); own != nullptr && own->capabilities().proposes)
        draft.push(models_.planProposal(draft, labels_).edit);

    const Reference reference(*image, truth, unannotated, ignored);
    std::vector<std::vector<LabelScore>> scores;
    int clicks = 0;
    for (const Row& row : rows_) {
        for (; clicks < row.clicks; ++clicks) {
            const std::optional<Seed> click = reference.nextClick(draft.mask(), labels_);
            if (!click) break;
            const Prompt prompt{.label = click->label, .include = click->include, .points = {click->voxel}};
            draft.push(models_.planPrompt(draft, labels_, prompt).edit);
        }
        scores.push_back(reference.score(draft.mask(), structures_, toleranceMm_));
        if (seen) seen(draft.mask());
    }
    models_.open(nullptr);
    for (std::size_t row = 0; row < rows_.size(); ++row)
        for (std::size_t index = 0; index < structures_.size(); ++index)
            rows_[row].labels[index].add(scores[row][index]);
    return scores;
}

}  // namespace limn
