#include "engine/core/edit/Layer.h"

#include "engine/core/volume/Segments.h"

namespace limn {

LabelValue Layer::at(VoxelIndex voxel) const {
    if (isShared()) return draft_->mask().at(voxel);
    return draft_->layers().holds(id_, voxel) ? id_ : LabelValue{0};
}

const Spans& Layer::byHand() const {
    static const Spans none;
    const auto found = draft_->byHand().find(id_);
    return found != draft_->byHand().end() ? found->second : none;
}

const LabelMap& Layer::mask() const {
    if (isShared()) return draft_->mask();
    LabelMap& map = draft_->painted_;
    if (map.voxels.empty()) map = LabelMap(grid());
    paint(map, draft_->paintedVoxels_, 0);
    paint(map, draft_->paintedVoxels_ = voxelsOf(id_), id_);
    return map;
}

std::vector<Prompt> Layer::prompts() const {
    std::vector<Prompt> own = draft_->prompts();
    std::erase_if(own, [this](const Prompt& prompt) { return !has(prompt.label); });
    return own;
}

std::vector<Seed> Layer::seeds(PromptId except) const {
    std::vector<Seed> seeds;
    for (const auto& [prompt, standing] : draft_->prompts_)
        for (const Seed& seed : standing.seeds)
            if (prompt != except && has(seed.label) && agrees(seed, at(seed.voxel))) seeds.push_back(seed);
    return seeds;
}

std::vector<Seed> Layer::hints() const {
    std::vector<Seed> hints;
    for (const auto& [prompt, standing] : draft_->prompts_)
        for (const Seed& hint : standing.hints)
            if (has(hint.label) && agrees(hint, at(hint.voxel))) hints.push_back(hint);
    return hints;
}

std::vector<Run> Layer::runsSetting(const Spans& spans, LabelValue value, bool setByHand) const {
    std::vector<Run> runs;
    runs.reserve(spans.size());
    const auto collect = [&](const Spans& part, bool wasByHand) {
        for (const Span span : part)
            forEachValue(span, [&](Span same, LabelValue held) {
                // A run from nothing to nothing would be taken for the shared layer's.
                if (held == value && (wasByHand == setByHand || (value == 0 && !isShared()))) return;
                runs.push_back({same.offset(grid()), static_cast<std::uint32_t>(same.length()), held, value, wasByHand,
                                setByHand});
            });
    };
    collect(without(spans, byHand()), false);
    const auto firstByHand = std::ssize(runs);
    collect(intersected(spans, byHand()), true);
    std::ranges::inplace_merge(runs, runs.begin() + firstByHand, {}, &Run::offset);
    return runs;
}

std::vector<Edit> Layer::applied() const {
    const auto isForeign = [this](const Prompt& prompt) { return !has(prompt.label); };
    std::vector<Edit> edits;
    for (const Edit& edit : draft_->applied()) {
        Edit& own = edits.emplace_back(Edit{std::move(draft_->layers().byLayer(edit.runs)[id_]), edit.promptsAdded,
                                            edit.promptsRemoved, edit.joinsPrevious, edit.origin});
        std::erase_if(own.promptsAdded, isForeign);
        std::erase_if(own.promptsRemoved, isForeign);
    }
    return edits;
}

std::vector<Layer> layersOf(const Draft& draft) {
    std::vector<Layer> layers{Layer(draft)};
    for (const auto& [label, voxels] : draft.layers().overlapping()) layers.emplace_back(draft, label);
    return layers;
}

}  // namespace limn
