#include "engine/core/tools/Deriving.h"

#include <algorithm>
#include <bit>
#include <format>
#include <functional>
#include <optional>
#include <set>

#include "engine/core/Error.h"
#include "engine/core/edit/Brush.h"
#include "engine/core/tools/Filters.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

const Derivation* ruleOf(LabelValue value, const LabelScheme& labels) {
    const Label* label = findLabel(labels, value);
    return label != nullptr && label->derivation ? &*label->derivation : nullptr;
}

bool shrinks(const Derivation& rule) { return std::ranges::min(rule.marginsMm) < 0; }

/// Of the rule, and of the voxels that it reads.
std::uint64_t digestOfInputs(const Derivation& rule, const std::function<std::uint64_t(LabelValue)>& digestOfLabel) {
    std::uint64_t digest = rule.sources.size() << 16U | rule.inside.size();
    const auto add = [&digest](std::uint64_t more) { digest = (std::rotl(digest, 23) ^ more) * 0x9e3779b97f4a7c15U; };
    for (const double mm : rule.marginsMm) add(std::bit_cast<std::uint64_t>(mm));
    add(std::bit_cast<std::uint64_t>(rule.ringGapMm.value_or(-1)));
    for (const LabelValue input : rule.inputs()) add(digestOfLabel(input));
    return digest;
}

/// Stands for the inputs of a label that was brought in, and is not what its rule gives.
constexpr std::uint64_t ofNoInputs = 0;

std::optional<std::uint64_t> lastInputsOf(LabelValue label, const Draft& draft) {
    const std::span<const Edit> edits = draft.applied();
    for (std::size_t position = edits.size(); position-- > 0;)
        if (const auto made = edits[position].derivedFrom.find(label); made != edits[position].derivedFrom.end())
            return made->second;
    return {};
}

/// A file holds the outline alone, and does not tell which of its voxels were set by hand.
bool mayHaveUnmarkedHandEdits(LabelValue label, const Draft& draft) {
    const std::optional<std::uint64_t> inputs = lastInputsOf(label, draft);
    return inputs ? *inputs == ofNoInputs : draft.firstDigest(label) != digestOf(Spans());
}

bool hasOtherInputs(const Draft& draft, LabelValue label, const Derivation& rule) {
    const LabelExtents& extents = draft.extents();
    const std::uint64_t now = digestOfInputs(rule, [&](LabelValue input) { return extents.digest(input); });
    if (const std::optional<std::uint64_t> then = lastInputsOf(label, draft)) return *then != now;
    if (extents.voxelCount(label) == 0)
        return std::ranges::any_of(rule.sources, [&](LabelValue source) { return extents.voxelCount(source) > 0; });
    // It came with the case's label, together with its inputs.
    return now != digestOfInputs(rule, [&](LabelValue input) { return draft.firstDigest(input); });
}

/// The labels, and the derived ones that they follow from, each after its inputs.
std::vector<LabelValue> inOrderOfRules(const std::vector<LabelValue>& wanted, const LabelScheme& labels) {
    std::vector<LabelValue> ordered;
    std::set<LabelValue> seen;
    const std::function<void(LabelValue)> visit = [&](LabelValue label) {
        const Derivation* rule = ruleOf(label, labels);
        if (rule == nullptr || !seen.insert(label).second) return;
        std::ranges::for_each(rule->inputs(), visit);
        ordered.push_back(label);
    };
    std::ranges::for_each(wanted, visit);
    return ordered;
}

Spans voxelsBy(const Derivation& rule, const Grid& grid, const std::function<Spans(LabelValue)>& voxelsOf) {
    Spans sources;
    for (const LabelValue source : rule.sources) sources = united(sources, voxelsOf(source));
    Margins lengths = rule.marginsMm;
    for (double& mm : lengths) mm = std::abs(mm);
    Spans voxels = shrinks(rule) ? shrunk(sources, grid, lengths) : grown(sources, lengths, grid);
    if (rule.ringGapMm)
        voxels = shrinks(rule) ? without(sources, voxels) : without(voxels, swept(sources, {*rule.ringGapMm}, grid));
    for (const LabelValue crop : rule.inside) voxels = intersected(voxels, voxelsOf(crop));
    for (const LabelValue avoided : rule.outside) voxels = without(voxels, voxelsOf(avoided));
    return voxels;
}

}  // namespace

void requireSoundRule(const Label& label, const LabelScheme& labels) {
    const Derivation& rule = *label.derivation;
    if (rule.sources.empty()) throw Error("A derived structure needs a label to start from.");
    if (!std::ranges::all_of(rule.marginsMm, [](double mm) { return std::abs(mm) <= 100; }))
        throw Error("A margin must lie between -100 and 100 mm.");
    const double widest = std::ranges::max(rule.marginsMm);
    if (shrinks(rule) && widest > 0) throw Error("The margins of one structure all grow it, or all shrink it.");
    if (rule.ringGapMm && !(shrinks(rule) ? *rule.ringGapMm == 0 : *rule.ringGapMm >= 0 && *rule.ringGapMm < widest))
        throw Error("A ring's gap must be less than its margin, and a wall has none.");
    if (std::ranges::count(inOrderOfRules(rule.inputs(), labels), label.value) > 0)
        throw Error(std::format(R"("{}" cannot be derived from itself, or from what is derived from it.)", label.name));
}

std::string describe(const Derivation& rule, const LabelScheme& labels) {
    const Margins& mm = rule.marginsMm;
    const auto size = [&](std::size_t side) { return std::abs(mm[side]); };
    std::string text = quotedNames(rule.sources, labels);
    const char* sign = shrinks(rule) ? "−" : "+";
    if (std::ranges::min(mm) != std::ranges::max(mm))
        text += std::format(" {} R {:g}, L {:g}, A {:g}, P {:g}, I {:g}, S {:g} mm", sign, size(0), size(1), size(2),
                            size(3), size(4), size(5));
    else if (mm[0] != 0)
        text += std::format(" {} {:g} mm", sign, size(0));
    if (rule.ringGapMm)
        text += shrinks(rule) ? ", as a wall" : std::format(", as a ring from {:g} mm", *rule.ringGapMm);
    if (!rule.inside.empty()) text += ", inside " + quotedNames(rule.inside, labels);
    if (!rule.outside.empty()) text += ", outside " + quotedNames(rule.outside, labels);
    return text;
}

std::vector<LabelValue> outOfDateIn(const Draft& draft, const LabelScheme& labels) {
    std::vector<LabelValue> derived, outOfDate;
    for (const Label& label : labels)
        if (label.derivation) derived.push_back(label.value);
    for (const LabelValue label : inOrderOfRules(derived, labels)) {
        const Derivation& rule = *ruleOf(label, labels);
        const std::vector<LabelValue> inputs = rule.inputs();
        if (std::ranges::find_first_of(inputs, outOfDate) != inputs.end() || hasOtherInputs(draft, label, rule))
            outOfDate.push_back(label);
    }
    return outOfDate;
}

std::string outOfDateWarning(const std::vector<LabelValue>& outOfDate, const LabelScheme& labels) {
    return "Out of date, since they no longer follow from their rules: " + quotedNames(outOfDate, labels) + ".";
}

std::map<LabelValue, std::uint64_t> derivationsIn(const Flattened& imported, const Draft& draft) {
    const auto search = [&](LabelValue label) {
        if (std::ranges::count(imported.outlined, label) == 0) return draft.layers().voxelsOf(label);
        if (imported.overlapping.contains(label)) return imported.overlapping.at(label);
        return selected(imported.mask, spansOf(draft.grid().bounds(), draft.grid()),
                        [label](LabelValue value) { return value == label; });
    };
    SpansByLabel found;
    const auto voxelsOf = [&](LabelValue label) {
        return found.contains(label) ? found[label] : found[label] = search(label);
    };
    const auto isUnchanged = [&](LabelValue one) { return digestOf(voxelsOf(one)) == draft.extents().digest(one); };
    std::map<LabelValue, std::uint64_t> digests;
    for (const LabelValue label : imported.outlined) {
        const Derivation* rule = ruleOf(label, imported.labels);
        if (rule == nullptr || (isUnchanged(label) && std::ranges::all_of(rule->inputs(), isUnchanged))) continue;
        digests[label] = voxelsBy(*rule, draft.grid(), voxelsOf) != voxelsOf(label)
                             ? ofNoInputs
                             : digestOfInputs(*rule, [&](LabelValue input) { return digestOf(voxelsOf(input)); });
    }
    return digests;
}

Plan planDerivation(const Draft& draft, const LabelScheme& labels, const std::vector<LabelValue>& derived,
                    HandEdits handEdits) {
    const std::vector<LabelValue> outOfDate = outOfDateIn(draft, labels);
    const Protection protection(labels);
    SpansByLabel made;
    const auto voxelsOf = [&](LabelValue label) {
        return made.contains(label) ? made[label] : draft.layers().voxelsOf(label);
    };
    Plan plan;
    std::vector<LabelValue> keptEdits, replaced, empty, locked, undrawn;
    for (const LabelValue label : inOrderOfRules(derived, labels)) {
        const bool isAskedFor = std::ranges::count(derived, label) > 0;
        if (!isAskedFor && std::ranges::count(outOfDate, label) == 0) continue;
        if (protection.locks(label) && derived.size() > 1) {
            locked.push_back(label);
            continue;
        }
        protection.requireUnlocked(label);
        const Derivation& rule = *ruleOf(label, labels);
        for (const LabelValue crop : rule.inside)
            if (voxelsOf(crop).empty())
                throw Error(std::format("{} is cropped to {}, which is not drawn in this case.",
                                        quotedNames({label}, labels), quotedNames({crop}, labels)));
        std::ranges::copy_if(rule.outside, std::back_inserter(undrawn),
                             [&](LabelValue avoided) { return voxelsOf(avoided).empty(); });
        const Layer layer(draft, label);
        if (layer.isShared()) plan.mustOverlap.push_back(label);
        const Spans has = layer.voxelsOf(label), byRule = voxelsBy(rule, draft.grid(), voxelsOf);
        const Spans kept = isAskedFor && handEdits == HandEdits::Drop ? Spans() : layer.byHand();
        const Spans& wanted = made[label] = united(without(byRule, kept), intersected(has, kept));
        if (wanted != byRule) keptEdits.push_back(label);
        if (handEdits == HandEdits::Keep && wanted != has && !has.empty() && mayHaveUnmarkedHandEdits(label, draft))
            replaced.push_back(label);
        if (wanted.empty()) empty.push_back(label);
        addRuns(plan.edit, layer.runsSetting(without(wanted, kept), label, false));
        addRuns(plan.edit, layer.runsSetting(without(has, wanted), 0, false));
        plan.edit.derivedFrom[label] =
            digestOfInputs(rule, [&](LabelValue input) { return digestOf(voxelsOf(input)); });
    }
    const auto say = [&](const char* before, const std::vector<LabelValue>& which, const char* after) {
        if (!which.empty())
            plan.notice += (plan.notice.empty() ? "" : " ") + (before + quotedNames(which, labels)) + after;
    };
    say("What you changed by hand in ", keptEdits, " was kept.");
    say("Any changes by hand that came with ", replaced,
        " from a file or an earlier submit were replaced. Undo brings them back.");
    say("The rule leaves nothing of ", empty, " in this case.");
    say("Locked, and not updated: ", locked, ".");
    say("To be avoided, but not drawn in this case: ", undrawn, ".");
    return plan;
}

}  // namespace limn
