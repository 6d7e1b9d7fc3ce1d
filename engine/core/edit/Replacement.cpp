#include "engine/core/edit/Replacement.h"

#include <algorithm>
#include <format>
#include <iterator>
#include <limits>
#include <map>
#include <string>

#include "engine/core/Error.h"
#include "engine/core/volume/Nesting.h"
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

/// The case's labels that the model knows, with the nesting that the case's scheme has found or else the model's.
LabelScheme nestedAsIn(const LabelScheme& labels, const LabelScheme& ofModel, const std::vector<LabelValue>& inCase) {
    const bool hasOwn = std::ranges::any_of(labels, [](const Label& label) { return !label.within.empty(); });
    LabelScheme known;
    for (const Label& its : ofModel) {
        if (inCase[its.value] == 0) continue;
        Label& label = known.emplace_back(*findLabel(labels, inCase[its.value]));
        if (!hasOwn)
            for (const LabelValue outer : its.within) label.within.push_back(inCase[outer]);
    }
    return known;
}

/// Gives an overlapping label exactly these voxels, but for those that `mayChange` leaves out.
template <class MayChange>
void replaceOverlapping(const Layer& layer, const Spans& wanted, const MayChange& mayChange, Edit& edit) {
    const Spans has = layer.voxelsOf(layer.id());
    addRuns(edit, layer.runsSetting(mayChange(without(wanted, has), layer.id()), layer.id(), false));
    addRuns(edit, layer.runsSetting(mayChange(without(has, wanted), LabelValue{0}), 0, false));
}

/// What an import would do to the shared layer.
struct SharedImport {
    SpansByLabel byNewValue;
    VoxelCounts locked, ruledOut, inTheWay;
    std::vector<LabelValue> intruders;  ///< The file's labels that meet others.
};

SharedImport importIntoShared(const Draft& draft, const Protection& protection, const Flattened& imported,
                              OtherLabels others, const std::vector<LabelValue>& overlapping) {
    std::vector<bool> replaced(possibleValues);
    for (const LabelValue value : imported.outlined) replaced[value] = true;
    std::vector<bool> apart(possibleValues);
    for (const LabelValue value : overlapping) apart[value] = true;
    SharedImport found;
    forEachValuePair(draft.mask(), imported.mask, [&](Span span, LabelValue held, LabelValue inFile) {
        const LabelValue wanted = apart[inFile] ? LabelValue{0} : inFile;
        if (apart[held]) held = 0;
        if (wanted == held || (wanted == 0 && !replaced[held])) return;
        const bool ofOther = held != 0 && !replaced[held];
        if (ofOther) found.inTheWay[held] += span.length();
        if (ofOther && std::ranges::count(found.intruders, wanted) == 0) found.intruders.push_back(wanted);
        if (ofOther && others == OtherLabels::Keep) return;
        if (protection.locks(held) || protection.locks(wanted))
            found.locked[protection.locks(held) ? held : wanted] += span.length();
        else if (protection.keeps(held) && !replaced[held])
            found.ruledOut[held] += span.length();
        append(found.byNewValue[wanted], span);
    });
    return found;
}

}  // namespace

Plan planProposal(const Draft& draft, const LabelScheme& labels, const LabelMap& proposal, const LabelScheme& ofModel,
                  const OverwriteRule& rule) {
    std::vector<LabelValue> inCase(possibleValues);  // By the model's value. Labels that the case lacks are background.
    const LabelScheme named = learnedAmong(namedAsIn(labels, ofModel));
    for (const Label& its : ofModel)
        if (const Label* label = findLabel(named, its.name)) inCase[its.value] = label->value;
    const LabelScheme nested = nestedAsIn(labels, ofModel, inCase);

    const Layer shared(draft);
    std::vector<bool> known(possibleValues);           // These two by the case's value.
    std::vector<LabelValue> inShared(possibleValues);  // Under a tumour that overlaps lies its liver.
    known[0] = true;
    for (const Label& label : nested) {
        known[label.value] = true;
        for (const LabelValue part : partsOf(label.value, nested))
            if (shared.has(label.value) && (part == label.value || !shared.has(part))) inShared[part] = label.value;
    }

    if (proposal.voxels.size() != draft.mask().voxels.size() || proposal.grid.size != draft.grid().size)
        throw Error("The model's proposal is not on the image's grid.");

    SpansByLabel byNewValue, byProposed;
    VoxelCounts kept;
    const Protection protection(labels, rule);
    const bool anyOverlaps = !draft.layers().overlapping().empty();
    forEachValuePair(draft.mask(), proposal, [&](Span span, LabelValue held, LabelValue proposed) {
        if (anyOverlaps && inCase[proposed] != 0) append(byProposed[inCase[proposed]], span);
        const LabelValue wanted = inShared[inCase[proposed]];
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
        addRuns(plan.edit, shared.runsSetting(unprotected(shared, spans, value), value, false));

    for (const Label& label : nested) {
        if (shared.has(label.value) || label.locked) continue;
        Spans wanted;
        for (const LabelValue part : partsOf(label.value, nested)) wanted = united(wanted, byProposed[part]);
        const Layer own(draft, label.value);
        replaceOverlapping(
            own, wanted, [&](const Spans& spans, LabelValue value) { return unprotected(own, spans, value); },
            plan.edit);
    }
    return plan;
}

Plan planImport(const Draft& draft, const LabelScheme& known, const Flattened& imported, const OverwriteRule& rule,
                OtherLabels others) {
    const LabelScheme& labels = imported.labels;
    const Layer shared(draft);
    const Protection protection(labels, rule);
    std::vector<LabelValue> overlapping;
    for (const LabelValue label : imported.outlined)
        if (!shared.has(label) || imported.overlapping.contains(label)) overlapping.push_back(label);
    SharedImport found = importIntoShared(draft, protection, imported, others, overlapping);
    const std::size_t before = overlapping.size();
    std::ranges::copy_if(found.intruders, std::back_inserter(overlapping), [&](LabelValue label) {
        return others == OtherLabels::Overlap || (others == OtherLabels::Refuse && findLabel(known, label) == nullptr);
    });
    if (overlapping.size() > before) found = importIntoShared(draft, protection, imported, others, overlapping);

    SpansByLabel whole;
    if (!overlapping.empty() || !imported.contours.empty())
        for (Segment& segment : segmentsOf(imported.mask, {}, imported.overlapping).segments)
            whole[segment.value] = std::move(segment.voxels);
    for (const LabelValue label : overlapping)
        if (protection.locks(label) && digestOf(whole[label]) != draft.extents().digest(label)) {
            const Spans has = shared.voxelsOf(label);
            found.locked[label] = voxelCount(without(has, whole[label])) + voxelCount(without(whole[label], has));
        }

    const auto list = [&](const VoxelCounts& counts) { return listVoxels(counts, labels); };
    if (!found.locked.empty())
        throw Error("The import would change " + list(found.locked) + ", which is locked. Unlock it first.");
    if (!found.ruledOut.empty())
        throw Error("The import would take " + list(found.ruledOut) +
                    ", which the overwrite rule keeps. Choose another rule.");
    if (!found.inTheWay.empty() && others == OtherLabels::Refuse)
        throw Overridable("The import would take " + list(found.inTheWay) + ", and these labels exclude each other.");

    Plan plan{.edit = {.origin = Edit::Origin::Import}};
    std::ranges::copy_if(overlapping, std::back_inserter(plan.mustOverlap),
                         [&](LabelValue one) { return shared.has(one); });
    if (!plan.mustOverlap.empty()) return plan;
    if (!found.inTheWay.empty())
        plan.notice =
            (others == OtherLabels::Keep ? "The import left out " : "The import took ") + list(found.inTheWay) + ".";
    for (const auto& [value, spans] : found.byNewValue) addRuns(plan.edit, shared.runsSetting(spans, value, false));
    for (const LabelValue label : overlapping)
        replaceOverlapping(
            Layer(draft, label), whole[label], [](const Spans& all, LabelValue /*value*/) { return all; }, plan.edit);
    for (const auto& [label, contours] : imported.contours)
        plan.edit.contours[label] = {contours, digestOf(whole[label])};
    return plan;
}

}  // namespace limn
