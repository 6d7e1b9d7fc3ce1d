#include "engine/core/edit/PromptRemoval.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "engine/core/Error.h"

namespace limn {
namespace {

/// By value, and by whether that was set by hand.
using SpansByState = std::map<std::pair<LabelValue, bool>, Spans>;

/// Moves the voxels that a prompt points at to the state that it gives them.
void applyForced(const Prompt& prompt, const Grid& grid, const Protection& protection, SpansByState& states) {
    const Change change{prompt.label, prompt.include};
    const Spans forced = guidanceOf(prompt, grid).forced;
    Spans& changed = states[{change.result(), false}];
    for (auto& [state, spans] : states)
        if (change.alters(state.first, protection)) {
            changed = united(changed, intersected(spans, forced));
            spans = without(spans, forced);
        }
}

/// What the voxels that removed prompts changed last, this one included, would hold had those never been given.
SpansByState statesWithout(const Draft& draft, const Protection& protection, PromptId id) {
    std::set<PromptId> removed{id};
    for (const Edit& edit : draft.applied())
        for (const Prompt& prompt : edit.promptsRemoved) removed.insert(prompt.id);
    const auto stands = [&](const Edit& edit) {
        return edit.promptsRemoved.empty() &&
               std::ranges::none_of(edit.promptsAdded, [&](const Prompt& added) { return removed.contains(added.id); });
    };

    SpansByState states;
    for (const Edit& edit : draft.applied()) {
        if (stands(edit)) {
            if (states.empty()) continue;
            Spans written;
            for (const Run& run : edit.runs) append(written, spanOf(run, draft.grid()));
            for (auto& [state, spans] : states) spans = without(spans, written);
            // A prompt has no runs for the voxels that already agreed with it.
            for (const Prompt& prompt : edit.promptsAdded) applyForced(prompt, draft.grid(), protection, states);
            continue;
        }
        SpansByState found;
        for (const Run& run : edit.runs) append(found[{run.before, run.byHandBefore}], spanOf(run, draft.grid()));
        for (auto& [state, spans] : found) {
            for (const auto& known : states) spans = without(spans, known.second);
            states[state] = united(states[state], spans);
        }
    }
    return states;
}

}  // namespace

Plan planPromptRemoval(const Draft& draft, const LabelScheme& labels, PromptId id) {
    const std::vector<Prompt> prompts = draft.prompts();
    const auto prompt = std::ranges::find(prompts, id, &Prompt::id);
    if (prompt == prompts.end()) throw Error("This case has no prompt " + std::to_string(id) + ".");
    const Protection protection(labels);
    protection.requireUnlocked(prompt->label);

    Plan plan{.edit = {.promptsRemoved = {*prompt}}};
    for (const auto& [state, spans] : statesWithout(draft, protection, id)) {
        const LabelValue value = state.first;
        const Spans differing =
            selected(draft.mask(), spans, [&](LabelValue held) { return held != value && !protection.locks(held); });
        const Spans restored = unprotected(draft, differing, value, id);
        if (!restored.empty()) protection.requireUnlocked(value);
        addRuns(plan.edit, draft.runsSetting(restored, value, state.second));
    }
    return plan;
}

}  // namespace limn
