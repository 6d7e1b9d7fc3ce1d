#include "engine/core/score/Evaluation.h"

#include <algorithm>
#include <set>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/score/SimulatedUser.h"

namespace limn {
namespace {

LabelMap blankedOver(const Spans& spans, LabelMap mask) {
    for (const Span span : spans) std::fill_n(&mask.voxels[span.offset(mask.grid)], span.length(), 0);
    return mask;
}

}  // namespace

Spans unjudgedVoxels(const Image& image, const LabelMap& truth, std::optional<LabelValue> ignored) {
    if (!ignored) return image.unmeasured;
    const Spans all = spansOf(truth.grid.bounds(), truth.grid);
    return united(image.unmeasured, selected(truth, all, [&](LabelValue value) { return value == *ignored; }));
}

Evaluation::Evaluation(Models& models, LabelScheme labels, const std::vector<int>& clickCounts,
                       std::vector<Structure> structures)
    : models_(models),
      labels_(std::move(labels)),
      structures_(structures.empty() ? structuresOf(labels_) : std::move(structures)) {
    for (Label& label : labels_) label.locked = false;
    for (const int clicks : std::set(clickCounts.begin(), clickCounts.end()))
        rows_.push_back({clicks, std::vector<ScoreSummary>(structures_.size())});
}

std::vector<std::vector<LabelScore>> Evaluation::addCase(const std::shared_ptr<const Image>& image,
                                                         const LabelMap& truth,
                                                         const std::vector<LabelValue>& unannotated,
                                                         std::optional<LabelValue> ignored) {
    if (truth.grid.size != image->grid.size) throw Error("The label is not on the image's grid.");
    models_.open(image);
    Draft draft{LabelMap(image->grid)};
    if (const Segmenter* own = models_.own(); own != nullptr && own->capabilities().proposes)
        draft.push(models_.planProposal(draft, labels_).edit);

    const auto isUnannotated = [&](const Label& label) { return std::ranges::count(unannotated, label.value) > 0; };
    LabelScheme annotated = labels_;
    std::erase_if(annotated, isUnannotated);
    const Spans unjudged = unjudgedVoxels(*image, truth, ignored);
    const LabelMap blankedTruth = unjudged.empty() ? LabelMap() : blankedOver(unjudged, truth);
    LabelMap blanked;
    const LabelMap& wanted = unjudged.empty() ? truth : blankedTruth;
    const auto judged = [&]() -> const LabelMap& {
        if (unjudged.empty()) return draft.mask();
        blanked = blankedOver(unjudged, draft.mask());
        return blanked;
    };
    std::vector<std::vector<LabelScore>> scores;
    int clicks = 0;
    for (const Row& row : rows_) {
        for (; clicks < row.clicks; ++clicks) {
            const std::optional<Seed> click = nextClick(wanted, judged(), annotated);
            if (!click) break;
            const Prompt prompt{.label = click->label, .include = click->include, .points = {click->voxel}};
            draft.push(models_.planPrompt(draft, labels_, prompt).edit);
        }
        scores.push_back(scoreStructures(wanted, judged(), structures_));
        for (std::size_t index = 0; index < structures_.size(); ++index) {
            const std::vector<LabelValue>& values = structures_[index].values;
            if (std::ranges::find_first_of(values, unannotated) != values.end()) scores.back()[index] = {};
            if (!image->hasSpacing) scores.back()[index].surface.reset();
        }
    }
    models_.open(nullptr);
    for (std::size_t row = 0; row < rows_.size(); ++row)
        for (std::size_t index = 0; index < structures_.size(); ++index)
            rows_[row].labels[index].add(scores[row][index]);
    return scores;
}

}  // namespace limn
