#include "engine/core/edit/PromptRemoval.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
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

/// Visits the edits in order, with each prompt and its alternatives as the one edit that they come to.
void forEachNetEdit(std::span<const Edit> edits, const std::function<void(const Edit&)>& visit) {
    for (auto first = edits.begin(), end = first; first != edits.end(); first = end) {
        end = std::find_if_not(first + 1, edits.end(), std::mem_fn(&Edit::isAlternative));
        if (end == first + 1) {
            visit(*first);
            continue;
        }
        Edit net = *first;
        for (const Edit& later : std::span(first + 1, end)) net.runs = combined(std::move(net.runs), later.runs);
        visit(net);
    }
}

/// What the voxels that removed prompts changed last, this one included, would hold had those never been given.
SpansByState statesWithout(const Layer& layer, const Protection& protection, PromptId id) {
    const std::vector<Edit> edits = layer.applied();
    std::set<PromptId> removed{id};
    for (const Edit& edit : edits)
        for (const Prompt& prompt : edit.promptsRemoved)
            if (!edit.isAlternative()) removed.insert(prompt.id);
    const auto stands = [&](const Edit& edit) {
        return edit.promptsRemoved.empty() &&
               std::ranges::none_of(edit.promptsAdded, [&](const Prompt& added) { return removed.contains(added.id); });
    };

    SpansByState states;
    forEachNetEdit(edits, [&](const Edit& edit) {
        if (stands(edit)) {
            if (states.empty()) return;
            const Spans written = spansOf(edit.runs, layer.grid());
            for (auto& [state, spans] : states) spans = without(spans, written);
            // A prompt has no runs for the voxels that already agreed with it.
            for (const Prompt& prompt : edit.promptsAdded) applyForced(prompt, layer.grid(), protection, states);
            return;
        }
        SpansByState found;
        for (const Run& run : edit.runs) append(found[{run.before, run.byHandBefore}], spanOf(run, layer.grid()));
        for (auto& [state, spans] : found) {
            for (const auto& known : states) spans = without(spans, known.second);
            states[state] = united(states[state], spans);
        }
    });
    return states;
}

}  // namespace

Plan planPromptRemoval(const Draft& draft, const LabelScheme& labels, PromptId id) {
    const std::vector<Prompt> prompts = draft.prompts();
    const auto prompt = std::ranges::find(prompts, id, &Prompt::id);
    if (prompt == prompts.end()) throw Error("This case has no prompt " + std::to_string(id) + ".");
    const Protection protection(labels);
    protection.requireUnlocked(prompt->label);

    const Layer layer(draft, prompt->label);
    Plan plan{.edit = {.promptsRemoved = {*prompt}}};
    for (const auto& [state, spans] : statesWithout(layer, protection, id)) {
        const LabelValue value = state.first;
        const Spans differing =
            layer.selected(spans, [&](LabelValue held) { return held != value && !protection.locks(held); });
        const Spans restored = unprotected(layer, differing, value, id);
        if (!restored.empty()) protection.requireUnlocked(value);
        addRuns(plan.edit, layer.runsSetting(restored, value, state.second));
    }
    return plan;
}

}  // namespace limn
