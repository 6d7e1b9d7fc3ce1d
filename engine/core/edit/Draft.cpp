#include "engine/core/edit/Draft.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/core/Error.h"

namespace limn {
namespace {

bool fits(const Edit& edit, const Grid& grid) {
    return std::ranges::all_of(edit.runs, [&](const Run& run) {
        const auto width = static_cast<std::uint64_t>(grid.size[0]);
        return run.offset < grid.voxelCount() && run.offset % width + run.length <= width;
    });
}

/// What some edits together do to the voxels that count as set by hand.
struct ByHandChange {
    Spans added, removed;
};

// By halves. One edit after another would copy the whole set for each, and a long history would take its square.
ByHandChange byHandChangeOf(std::span<const Edit> edits, const Grid& grid) {
    if (edits.size() > 1) {
        const ByHandChange early = byHandChangeOf(edits.first(edits.size() / 2), grid);
        const ByHandChange late = byHandChangeOf(edits.subspan(edits.size() / 2), grid);
        return {united(without(early.added, late.removed), late.added), united(early.removed, late.removed)};
    }
    ByHandChange change;
    for (const Edit& edit : edits)
        for (const Run& run : edit.runs)
            if (run.byHandAfter != run.byHandBefore)
                append(run.byHandAfter ? change.added : change.removed, spanOf(run, grid));
    return change;
}

}  // namespace

Draft::Draft(LabelMap base, std::vector<Edit> edits, std::size_t applied)
    : mask_(std::move(base)), extents_(mask_), edits_(std::move(edits)) {
    if (applied > edits_.size() || !std::ranges::all_of(edits_, [&](const Edit& edit) { return fits(edit, grid()); }))
        throw Error("The stored edits do not fit this image. Has the image file been replaced?");
    for (const Edit& edit : edits_)
        for (const Prompt& prompt : edit.promptsAdded) lastPromptId_ = std::max(lastPromptId_, prompt.id);
    for (; position_ < applied; ++position_) applyToMaskAndPrompts(edits_[position_]);
    byHand_ = byHandChangeOf(this->applied(), grid()).added;
}

std::vector<Prompt> Draft::prompts() const {
    std::vector<Prompt> prompts;
    prompts.reserve(prompts_.size());
    for (const auto& [id, standing] : prompts_) prompts.push_back(standing.prompt);
    return prompts;
}

std::vector<Seed> Draft::seeds(PromptId except) const {
    std::vector<Seed> seeds;
    for (const auto& [id, standing] : prompts_)
        for (const Seed& seed : standing.seeds)
            if (id != except && agrees(seed, mask_.at(seed.voxel))) seeds.push_back(seed);
    return seeds;
}

std::vector<Seed> Draft::hints() const {
    std::vector<Seed> hints;
    for (const auto& [id, standing] : prompts_)
        for (const Seed& hint : standing.hints)
            if (agrees(hint, mask_.at(hint.voxel))) hints.push_back(hint);
    return hints;
}

std::vector<Run> Draft::runsSetting(const Spans& spans, LabelValue value, bool byHand) const {
    std::vector<Run> runs;
    runs.reserve(spans.size());
    const auto collect = [&](const Spans& part, bool wasByHand) {
        for (const Span span : part)
            forEachValue(mask_, span, [&](Span same, LabelValue held) {
                if (held == value && wasByHand == byHand) return;
                runs.push_back(
                    {same.offset(grid()), static_cast<std::uint32_t>(same.length()), held, value, wasByHand, byHand});
            });
    };
    collect(without(spans, byHand_), false);
    const auto firstByHand = std::ssize(runs);
    collect(intersected(spans, byHand_), true);
    std::ranges::inplace_merge(runs, runs.begin() + firstByHand, {}, &Run::offset);
    return runs;
}

std::size_t Draft::undoPosition() const {
    std::size_t position = position_;
    while (position > 0)
        if (!edits_[--position].joinsPrevious) break;
    return position;
}

std::size_t Draft::redoPosition() const {
    std::size_t position = std::min(position_ + 1, edits_.size());
    while (position < edits_.size() && edits_[position].joinsPrevious) ++position;
    return position;
}

void Draft::push(Edit edit) {
    edits_.resize(position_);
    edits_.push_back(std::move(edit));
    apply(edits_[position_++]);
}

std::vector<Run> Draft::stepTowards(std::size_t position) {
    Edit edit = position < position_ ? reversed(edits_[--position_]) : edits_[position_++];
    apply(edit);
    return std::move(edit.runs);
}

void Draft::apply(const Edit& edit) {
    applyToMaskAndPrompts(edit);
    const ByHandChange change = byHandChangeOf({&edit, 1}, grid());
    if (!change.removed.empty()) byHand_ = without(byHand_, change.removed);
    if (!change.added.empty()) byHand_ = united(byHand_, change.added);
}

void Draft::applyToMaskAndPrompts(const Edit& edit) {
    for (const Run& run : edit.runs) {
        const Span span = spanOf(run, grid());
        // The mask's own values, in case a stored history meets a starting label that has changed on disk.
        forEachValue(mask_, span, [&](Span same, LabelValue held) { extents_.relabel(same, held, run.after); });
        std::fill_n(&mask_.voxels[run.offset], run.length, run.after);
    }
    for (const Prompt& prompt : edit.promptsRemoved) prompts_.erase(prompt.id);
    for (const Prompt& prompt : edit.promptsAdded) {
        Guidance guidance = guidanceOf(prompt, grid());
        // The middle of a box or a lasso is only a guess at the structure, and must pin nothing.
        if (prompt.encloses()) std::ranges::copy(std::exchange(guidance.seeds, {}), std::back_inserter(guidance.hints));
        prompts_[prompt.id] = {prompt, std::move(guidance.seeds), std::move(guidance.hints)};
        lastPromptId_ = std::max(lastPromptId_, prompt.id);
    }
}

Spans spansOf(const Draft& draft, LabelValue label) {
    return selected(draft.mask(), spansOf(draft.extents().box(label), draft.grid()),
                    [&](LabelValue held) { return held == label; });
}

Span spanOf(const Run& run, const Grid& grid) {
    const auto begin = static_cast<int>(run.offset % grid.size[0]);
    return {static_cast<int>(run.offset / grid.size[0]), begin, begin + static_cast<int>(run.length)};
}

Spans spansOf(const std::vector<Run>& runs, const Grid& grid) {
    Spans spans;
    spans.reserve(runs.size());
    for (const Run& run : runs) append(spans, spanOf(run, grid));
    return spans;
}

std::size_t changedVoxels(const std::vector<Run>& runs) {
    std::size_t count = 0;
    for (const Run& run : runs) count += run.before != run.after ? run.length : 0;
    return count;
}

}  // namespace limn
