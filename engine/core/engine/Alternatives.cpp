#include "engine/core/engine/Alternatives.h"

#include <algorithm>
#include <utility>

#include "engine/core/Error.h"

namespace limn {
namespace {

double diceOfSpans(const Spans& a, const Spans& b) {
    return 2.0 * static_cast<double>(voxelCount(intersected(a, b))) /
           static_cast<double>(voxelCount(a) + voxelCount(b));
}

}  // namespace

Alternatives::Alternatives(std::size_t position, LabelScheme labels, OverwriteRule rule,
                           std::shared_ptr<const Image> fused)
    : position_(position), labels_(std::move(labels)), rule_(std::move(rule)), fused_(std::move(fused)) {}

// Each edit after the prompt's own has gone one answer further, so this holds through undo and redo.
std::size_t Alternatives::indexIn(const Draft& draft) const {
    return answers_.empty() ? 0 : (draft.position() - position_ - 1) % answers_.size();
}

ShownAnswer Alternatives::shownIn(const Draft& draft) const {
    return {indexIn(draft) + 1, foundAll_ ? std::optional(answers_.size()) : std::nullopt};
}

std::optional<Plan> Alternatives::planNext(LoadedCase& open, Models& models, const LabelScheme& labels,
                                           const OverwriteRule& rule) {
    const Draft& draft = open.draft();
    const Prompt prompt = draft.history()[position_].promptsAdded.front();
    if (findLabel(labels, prompt.label) == nullptr) throw Error("The label of the last prompt has been removed.");
    if (!Protection(labels, rule).keepsSameAs(Protection(labels_, rule_)) ||
        !std::ranges::all_of(labels_,
                             [&](const Label& then) { return then.overlaps != Layer(draft, then.value).isShared(); }))
        throw Error(
            "A lock, an overlap or the overwrite rule has changed since the last prompt. Undo the prompt and give it "
            "again.");

    if (answers_.empty()) answers_.push_back({.edit = draft.history()[position_]});
    const std::size_t shown = indexIn(draft);
    if (shown + 1 == answers_.size() && !foundAll_)
        open.lookBack(position_, [&](const Draft& before) { findAnother(before, prompt, models); });
    if (answers_.size() == 1) return std::nullopt;

    Plan next = answers_[(shown + 1) % answers_.size()];
    next.edit = {.runs = combined(reversed(answers_[shown].edit).runs, std::move(next.edit.runs)),
                 .promptsAdded = {prompt},
                 .promptsRemoved = {prompt}};
    return next;
}

void Alternatives::findAnother(const Draft& before, const Prompt& prompt, Models& models) {
    const Grid& grid = before.grid();
    const Spans forced = guidanceOf(prompt, grid).forced;
    const int choices = fused_ ? models.starterAnswerCount() : models.answerCount(labels_, prompt);
    for (const std::size_t known = answers_.size(); answers_.size() == known && nextChoice_ < choices; ++nextChoice_) {
        Plan plan = fused_ ? models.planPromptOn(*fused_, before, labels_, prompt, rule_, nextChoice_)
                           : models.planPrompt(before, labels_, prompt, rule_, nextChoice_);
        const Spans change = spansOf(plan.edit.runs, grid);
        const auto isAlike = [&](const Plan& old) {
            return diceOfSpans(change, spansOf(old.edit.runs, grid)) > sameDice;
        };
        if (!without(change, forced).empty() && std::ranges::none_of(answers_, isAlike))
            answers_.push_back(std::move(plan));
    }
    foundAll_ = nextChoice_ >= choices;
}

}  // namespace limn
