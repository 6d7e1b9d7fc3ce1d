#include "engine/core/edit/Corrections.h"

#include <algorithm>
#include <set>

#include "engine/core/edit/Layer.h"

namespace limn {
namespace {

// By halves, or a long history would take its square.
std::vector<Run> netRunsOf(std::span<const Edit> edits) {
    if (edits.size() <= 1) return edits.empty() ? std::vector<Run>() : edits.front().runs;
    return combined(netRunsOf(edits.first(edits.size() / 2)), netRunsOf(edits.subspan(edits.size() / 2)));
}

/// Those that edits of that origin have outlined. Not one that only lost voxels to another.
std::set<LabelValue> labelsOutlinedBy(Edit::Origin origin, std::span<const Edit> edits) {
    std::set<LabelValue> labels;
    for (const Edit& edit : edits)
        if (edit.origin == origin)
            for (const Run& run : edit.runs) labels.insert(run.after != 0 ? run.after : run.before);
    return labels;
}

Corrections correctionsIn(const Layer& layer) {
    const Draft& draft = layer.draft();
    const std::vector<Edit> own = layer.applied();
    const std::span<const Edit> edits = own;
    const auto last = std::ranges::find(edits.rbegin(), edits.rend(), Edit::Origin::Proposal, &Edit::origin);
    if (last == edits.rend()) return {};
    const std::span<const Edit> since(last.base(), edits.end());
    const std::set<LabelValue> proposed = labelsOutlinedBy(Edit::Origin::Proposal, edits);
    const std::set<LabelValue> imported = labelsOutlinedBy(Edit::Origin::Import, since);

    Corrections corrections;
    for (const LabelValue label : proposed) corrections[label] = {};
    const std::vector<Run> runs = netRunsOf(since);
    for (const Run& run : runs) {
        if (run.before == run.after) continue;
        corrections[run.after].changed += run.length;
        corrections[run.before].changed += run.length;
        corrections[run.before].voxels += run.length;
    }
    // What was set by hand before the proposal has stayed, and is the user's work too.
    for (const Span span : without(layer.byHand(), spansOf(runs, draft.grid())))
        layer.forEachValue(span, [&](Span part, LabelValue label) {
            if (proposed.contains(label)) corrections[label].changed += part.length();
        });
    corrections.erase(0);

    for (auto& [label, correction] : corrections) correction.voxels += draft.extents().voxelCount(label);
    std::erase_if(corrections, [](const auto& entry) { return entry.second.voxels == 0; });
    for (auto& [label, correction] : corrections)
        correction.accepted =
            proposed.contains(label) && !imported.contains(label) && correction.share() < Correction::independentShare;
    return corrections;
}

}  // namespace

Corrections correctionsOf(const Draft& draft) {
    Corrections corrections;
    if (std::ranges::count(draft.applied(), Edit::Origin::Proposal, &Edit::origin) == 0) return corrections;
    for (const Layer& layer : layersOf(draft)) corrections.merge(correctionsIn(layer));
    for (const Edit& edit : draft.applied())
        for (const auto& [derived, digest] : edit.derivedFrom) corrections.erase(derived);
    return corrections;
}

std::optional<double> changedShareOf(const Corrections& corrections) {
    if (corrections.empty()) return std::nullopt;
    double sum = 0;
    for (const auto& [label, correction] : corrections) sum += correction.share();
    return sum / static_cast<double>(corrections.size());
}

std::vector<LabelValue> acceptedLabelsOf(const Corrections& corrections) {
    std::vector<LabelValue> labels;
    for (const auto& [label, correction] : corrections)
        if (correction.accepted) labels.push_back(label);
    return labels;
}

}  // namespace limn
