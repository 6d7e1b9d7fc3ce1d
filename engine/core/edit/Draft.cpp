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
using ByHandChanges = std::map<LayerId, ByHandChange>;

// By halves. One edit after another would copy the whole set for each, and a long history would take its square.
ByHandChanges byHandChangesOf(std::span<const Edit> edits, const LayeredMask& mask) {
    ByHandChanges changes;
    if (edits.size() > 1) {
        changes = byHandChangesOf(edits.first(edits.size() / 2), mask);
        for (const auto& [layer, late] : byHandChangesOf(edits.subspan(edits.size() / 2), mask)) {
            amend(changes[layer].added, late.removed, late.added);
            amend(changes[layer].removed, {}, late.removed);
        }
    } else if (!edits.empty()) {
        for (const auto& [layer, runs] : mask.byLayer(edits.front().runs)) {
            ByHandChange& own = changes[layer];
            for (const Run& run : runs)
                if (run.byHandAfter || run.byHandBefore)
                    append(run.byHandAfter ? own.added : own.removed, spanOf(run, mask.grid()));
        }
    }
    return changes;
}

}  // namespace

Draft::Draft(LayeredMask base, std::vector<Edit> edits, std::size_t applied)
    : layers_(std::move(base)), edits_(std::move(edits)) {
    if (applied > edits_.size() || !std::ranges::all_of(edits_, [&](const Edit& edit) { return fits(edit, grid()); }))
        throw Error("The stored edits do not fit this image. Has the image file been replaced?");
    for (const Edit& edit : edits_)
        for (const Prompt& prompt : edit.promptsAdded) lastPromptId_ = std::max(lastPromptId_, prompt.id);
    for (const LabelValue label : extents().values()) firstDigests_[label] = extents().digest(label);
    for (; position_ < applied; ++position_) applyToMaskAndPrompts(edits_[position_]);
    std::ignore = byHand();  // Now, since a case may be loaded ahead on another thread.
}

std::uint64_t Draft::firstDigest(LabelValue label) const {
    const auto found = firstDigests_.find(label);
    return found != firstDigests_.end() ? found->second : 0;
}

const Contours* Draft::contoursOf(LabelValue label) const {
    for (std::size_t position = position_; position-- > 0;) {
        const auto found = edits_[position].contours.find(label);
        if (found != edits_[position].contours.end() && found->second.digest == extents().digest(label))
            return &found->second.contours;
    }
    return nullptr;
}

std::vector<Prompt> Draft::prompts() const {
    std::vector<Prompt> prompts;
    prompts.reserve(prompts_.size());
    for (const auto& [id, standing] : prompts_) prompts.push_back(standing.prompt);
    return prompts;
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
    const bool undoes = position < position_;
    Edit edit = undoes ? reversed(edits_[--position_]) : edits_[position_++];
    // A flag from before a label was separated may belong to another layer than the run that brings it back.
    if (undoes && !layers_.overlapping().empty() && std::ranges::any_of(edit.runs, &Run::byHandAfter)) byHand_.reset();
    apply(edit);
    return std::move(edit.runs);
}

void Draft::separate(LabelValue label) {
    layers_.separate(label);
    byHand_.reset();
}

const std::map<LayerId, Spans>& Draft::byHand() const {
    if (byHand_) return *byHand_;
    std::map<LayerId, Spans> found;
    for (auto& [layer, net] : byHandChangesOf(applied(), layers_)) found[layer] = std::move(net.added);
    return byHand_.emplace(std::move(found));
}

void Draft::apply(const Edit& edit) {
    applyToMaskAndPrompts(edit);
    if (!byHand_) return;
    for (const auto& [layer, net] : byHandChangesOf({&edit, 1}, layers_))
        amend((*byHand_)[layer], net.removed, net.added);
}

void Draft::applyToMaskAndPrompts(const Edit& edit) {
    layers_.apply(edit.runs);
    for (const Prompt& prompt : edit.promptsRemoved) prompts_.erase(prompt.id);
    for (const Prompt& prompt : edit.promptsAdded) {
        Guidance guidance = guidanceOf(prompt, grid());
        // The middle of a box or a lasso is only a guess at the structure, and must pin nothing.
        if (prompt.encloses()) std::ranges::copy(std::exchange(guidance.seeds, {}), std::back_inserter(guidance.hints));
        prompts_[prompt.id] = {prompt, std::move(guidance.seeds), std::move(guidance.hints)};
        lastPromptId_ = std::max(lastPromptId_, prompt.id);
    }
}

}  // namespace limn
