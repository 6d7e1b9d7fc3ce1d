#include "engine/core/edit/Replacement.h"

#include <format>
#include <limits>
#include <map>
#include <string>

#include "engine/core/Error.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

constexpr std::size_t possibleValues = std::numeric_limits<LabelValue>::max() + 1;

using VoxelCounts = std::map<LabelValue, std::size_t>;

/// As in: 120 voxels of "liver", 8 voxels of "cyst". Not every image has a voxel size to give a volume.
std::string listVoxels(const VoxelCounts& counts, const LabelScheme& labels) {
    std::string list;
    for (const auto& [value, voxels] : counts) {
        const Label* label = findLabel(labels, value);
        list += std::format("{}{} voxel{} of {}", list.empty() ? "" : ", ", voxels, voxels == 1 ? "" : "s",
                            label != nullptr ? '"' + label->name + '"' : "the background");
    }
    return list;
}

}  // namespace

Plan planProposal(const Draft& draft, const LabelScheme& labels, const LabelMap& proposal, const LabelScheme& ofModel,
                  const OverwriteRule& rule) {
    std::vector<LabelValue> inCase(possibleValues);  // By the model's value. Labels that the case lacks are background.
    std::vector<bool> known(possibleValues);         // By the case's value.
    known[0] = true;
    const LabelScheme named = namedAsIn(labels, ofModel);
    for (const Label& its : ofModel)
        if (const Label* label = findLabel(named, its.name)) {
            inCase[its.value] = label->value;
            known[label->value] = true;
        }

    if (proposal.voxels.size() != draft.mask().voxels.size() || proposal.grid.size != draft.grid().size)
        throw Error("The model's proposal is not on the image's grid.");

    std::map<LabelValue, Spans> byNewValue;
    VoxelCounts kept;
    const Protection protection(labels, rule);
    forEachValuePair(draft.mask(), proposal, [&](Span span, LabelValue held, LabelValue proposed) {
        const LabelValue wanted = inCase[proposed];
        if (wanted == held || !known[held]) return;
        if (protection.keeps(held) || protection.locks(wanted))
            kept[protection.keeps(held) ? held : wanted] += span.length();
        else
            append(byNewValue[wanted], span);
    });
    Plan plan{.edit = {.origin = Edit::Origin::Proposal},
              .notice = noticeOfMatchesByValue(labels, ofModel),
              .blocked = protection.blocked(kept)};
    if (byNewValue.empty() && !kept.empty()) plan.notice = noticeOf(plan.blocked);
    for (const auto& [value, spans] : byNewValue)
        addRuns(plan.edit, draft.runsSetting(unprotected(draft, spans, value), value, false));
    return plan;
}

Plan planImport(const Draft& draft, const LabelScheme& labels, const Flattened& imported, const OverwriteRule& rule,
                OtherLabels others) {
    std::vector<bool> replaced(possibleValues);
    for (const LabelValue value : imported.outlined) replaced[value] = true;
    std::map<LabelValue, Spans> byNewValue;
    VoxelCounts locked, ruledOut, inTheWay;
    const Protection protection(labels, rule);
    forEachValuePair(draft.mask(), imported.mask, [&](Span span, LabelValue held, LabelValue wanted) {
        if (wanted == held || (wanted == 0 && !replaced[held])) return;
        const bool ofOther = held != 0 && !replaced[held];
        if (ofOther) inTheWay[held] += span.length();
        if (ofOther && others == OtherLabels::Keep) return;
        if (protection.locks(held) || protection.locks(wanted))
            locked[protection.locks(held) ? held : wanted] += span.length();
        else if (protection.keeps(held) && !replaced[held])
            ruledOut[held] += span.length();
        append(byNewValue[wanted], span);
    });

    const auto list = [&](const VoxelCounts& counts) { return listVoxels(counts, labels); };
    if (!locked.empty()) throw Error("The import would change " + list(locked) + ", which is locked. Unlock it first.");
    if (!ruledOut.empty())
        throw Error("The import would take " + list(ruledOut) +
                    ", which the overwrite rule keeps. Choose another rule.");
    if (!inTheWay.empty() && others == OtherLabels::Refuse)
        throw Overridable("The import would take " + list(inTheWay) + ", and a voxel can have only one label.");

    Plan plan{.edit = {.origin = Edit::Origin::Import}};
    if (!inTheWay.empty())
        plan.notice =
            (others == OtherLabels::Keep ? "The import left out " : "The import took ") + list(inTheWay) + ".";
    for (const auto& [value, spans] : byNewValue) addRuns(plan.edit, draft.runsSetting(spans, value, false));
    return plan;
}

}  // namespace limn
