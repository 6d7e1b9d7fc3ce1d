#include "engine/core/edit/Protection.h"

#include <algorithm>
#include <limits>

#include "engine/core/Error.h"

namespace limn {
namespace {

constexpr std::size_t valueCount = std::numeric_limits<LabelValue>::max() + 1;

std::string reasonFor(const Blocked& blocked) {
    if (blocked.byLock) return "The label \"" + blocked.label + "\" is locked";
    return "The overwrite rule keeps " + (blocked.label.empty() ? "the background" : '"' + blocked.label + '"');
}

/// The label that the rule keeps edits inside, if it or the layer overlaps.
const Label* confinerOf(const Layer& layer, const LabelScheme& labels, const OverwriteRule& rule) {
    const Label* label = rule.mode == Overwrite::OneLabel ? findLabel(labels, rule.label) : nullptr;
    return label != nullptr && !layer.has(label->value) ? label : nullptr;
}

OverwriteRule ruleIn(const Layer& layer, const LabelScheme& labels, const OverwriteRule& rule) {
    if (confinerOf(layer, labels, rule) != nullptr) return {Overwrite::None};
    return layer.isShared() || rule.mode == Overwrite::OneLabel ? rule : OverwriteRule{};
}

}  // namespace

Protection::Protection(const LabelScheme& labels, const OverwriteRule& rule)
    : labels_(labels),
      locked_(valueCount),
      keptByRule_(valueCount, rule.mode == Overwrite::OneLabel || rule.mode == Overwrite::None) {
    for (const Label& label : labels) locked_[label.value] = label.locked;
    const auto keep = [&](const std::string& name, bool kept) {
        if (const Label* label = findLabel(labels, name)) keptByRule_[label->value] = kept;
    };
    if (rule.mode == Overwrite::None) keptByRule_[0] = false;
    if (rule.mode == Overwrite::OneLabel) keep(rule.label, false);
    if (rule.mode == Overwrite::Visible)
        for (const std::string& name : rule.hidden) keep(name, true);
}

Protection::Protection(const Layer& layer, const LabelScheme& labels, const OverwriteRule& rule)
    : Protection(labels, ruleIn(layer, labels, rule)) {
    if (const Label* confiner = confinerOf(layer, labels, rule)) limit_ = layer.voxelsOf(confiner->value);
}

void Protection::requireUnlocked(LabelValue value) const {
    if (locks(value)) throw Error(reasonFor(blocked({{value, 1}})) + ". Unlock it to change its voxels.");
}

void Protection::requireTakeable(LabelValue value) const {
    requireUnlocked(value);
    if (keeps(value)) throw Error(reasonFor(blocked({{value, 1}})) + ". Choose another rule to change its voxels.");
}

Blocked Protection::blockedIn(const Layer& layer, const Spans& spans, LabelValue from) const {
    std::map<LabelValue, std::size_t> kept;
    if (limit_) kept[0] = voxelCount(without(spans, *limit_));
    for (const Span span : confined(spans))
        layer.forEachValue(span, [&](Span part, LabelValue held) {
            if (held != from && keeps(held)) kept[held] += part.length();
        });
    return blocked(kept);
}

Blocked Protection::blocked(const std::map<LabelValue, std::size_t>& voxelsByValue) const {
    Blocked all;
    std::size_t most = 0;
    for (const auto& [value, voxels] : voxelsByValue) {
        all.voxels += voxels;
        if (voxels <= most) continue;
        most = voxels;
        const Label* label = findLabel(labels_, value);
        all.label = label != nullptr ? label->name : "";
        all.byLock = locks(value);
    }
    return all;
}

std::string noticeOf(const Blocked& blocked) {
    return blocked.voxels == 0 ? "" : reasonFor(blocked) + ", so its voxels were left as they are.";
}

Spans unprotected(const Layer& layer, const Spans& spans, LabelValue value, PromptId except) {
    std::vector<VoxelIndex> pinned;
    for (const Seed& seed : layer.seeds(except))
        if (!agrees(seed, value)) pinned.push_back(seed.voxel);
    return without(without(spans, layer.byHand()), spansOf(pinned, layer.grid()));
}

void addRuns(Edit& edit, const std::vector<Run>& runs) {
    const auto added = edit.runs.insert(edit.runs.end(), runs.begin(), runs.end());
    std::ranges::inplace_merge(edit.runs, added, {}, &Run::offset);
}

}  // namespace limn
