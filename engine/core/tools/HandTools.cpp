#include "engine/core/tools/HandTools.h"

#include <cmath>
#include <format>
#include <limits>

#include "engine/core/Error.h"
#include "engine/core/edit/Brush.h"
#include "engine/core/geometry/Path.h"
#include "engine/core/tools/BetweenSlices.h"
#include "engine/core/tools/Filters.h"
#include "engine/core/tools/MarginText.h"
#include "engine/core/tools/Outlines.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

enum class Setting : std::uint8_t { ByHand, ByFilter };

/// An unlocked label that a tool works on.
class Target {
public:
    Target(const ToolContext& on, LabelValue value) : draft_(on.draft), protection_(on.labels, on.rule), value_(value) {
        protection_.requireUnlocked(value);
    }
    Target(const ToolContext& on, const std::string& name) : Target(on, requireLabel(on.labels, name).value) {}

    [[nodiscard]] Spans voxels() const { return spansOf(draft_, value_); }

    [[nodiscard]] Plan change(const Spans& spans, bool include, Setting setting) const {
        const Change change{value_, include};
        const bool byHand = setting == Setting::ByHand;
        // Drawing over the label's own voxels confirms them, so they too become set by hand.
        const Spans taken = selected(draft_.mask(), spans, [&](LabelValue held) {
            return (byHand && held == value_) || change.alters(held, protection_);
        });
        const Blocked blocked = include ? protection_.blockedIn(draft_.mask(), spans, value_) : Blocked{};
        return {{.runs = draft_.runsSetting(taken, change.result(), byHand)}, noticeOf(blocked), blocked};
    }
    /// Gives the label exactly these voxels, in place of those that it has.
    [[nodiscard]] Plan replace(const Spans& has, const Spans& wanted) const {
        Plan plan = change(without(wanted, has), true, Setting::ByFilter);
        addRuns(plan.edit, change(without(has, wanted), false, Setting::ByFilter).edit.runs);
        return plan;
    }

private:
    const Draft& draft_;
    Protection protection_;
    LabelValue value_;
};

template <class Tool>
Plan planDrawing(const ToolContext& on, const Tool& tool, const Spans& drawn) {
    return Target(on, tool.label)
        .change(tool.range ? inRange(drawn, on.image, *tool.range) : drawn, !tool.erase, Setting::ByHand);
}

}  // namespace

Plan planTool(const ToolContext& on, const Paint& tool) {
    const Grid& grid = on.draft.grid();
    return planDrawing(on, tool,
                       swept(spansOf(tracePath(tool.path, grid), grid), {tool.radiusMm, tool.discAxis}, grid));
}

Plan planTool(const ToolContext& on, const FillOutline& tool) {
    return planDrawing(on, tool, insideOutline(tool.outline, tool.axis, on.draft.grid()));
}

Plan planTool(const ToolContext& on, const FillBetweenSlices& tool) {
    const Target target(on, tool.label);
    const Spans drawn = target.voxels();
    const std::optional<int> axis = tool.axis ? tool.axis : axisOfLoneSlices(drawn, on.draft.grid());
    const Spans between = axis ? betweenSlices(drawn, on.draft.grid(), *axis) : Spans();
    if (between.empty())
        throw Error("There is nothing to fill. Draw \"" + tool.label +
                    "\" on two slices with empty ones between them, so that the shapes lie over each other.");
    return target.change(between, true, Setting::ByHand);
}

Plan planTool(const ToolContext& on, const EditIsland& tool) {
    const Grid& grid = on.draft.grid();
    requireInside(tool.voxel, grid);
    const LabelValue held = on.draft.mask().at(tool.voxel);
    if (held == 0) throw Error("There is no label at that voxel. Point at an island.");
    const Target source(on, held);
    if (tool.action != IslandAction::Relabel &&
        (tool.label.empty() || requireLabel(on.labels, tool.label).value != held))
        Protection(on.labels, on.rule).requireTakeable(held);
    const Spans all = source.voxels(), island = connectedTo(all, {Span::of(tool.voxel, grid)}, grid);
    if (tool.action == IslandAction::Relabel) return Target(on, tool.label).change(island, true, Setting::ByHand);
    return source.change(tool.action == IslandAction::Keep ? without(all, island) : island, false, Setting::ByHand);
}

Plan planTool(const ToolContext& on, const Scissors& tool) {
    const Protection protection(on.labels, tool.label.empty() ? on.rule : OverwriteRule{});
    std::vector<bool> cuts(std::numeric_limits<LabelValue>::max() + 1);
    if (tool.label.empty()) {
        for (const Label& label : on.labels) cuts[label.value] = true;
        for (const std::string& name : on.rule.hidden)
            if (const Label* hidden = findLabel(on.labels, name)) cuts[hidden->value] = false;
    } else {
        const LabelValue value = requireLabel(on.labels, tool.label).value;
        protection.requireUnlocked(value);
        cuts[value] = true;
    }
    Box box;
    for (const Label& label : on.labels)
        if (cuts[label.value]) box = box.united(on.draft.extents().box(label.value));

    const LabelMap& mask = on.draft.mask();
    const Spans all = selected(mask, spansOf(box, mask.grid), [&](LabelValue held) { return cuts[held]; });
    const Spans inside = seenInside(all, mask.grid, tool.projection, tool.outline);
    const Spans cut = tool.inside ? inside : without(all, inside);
    const Spans erased = selected(mask, cut, [&](LabelValue held) { return !protection.keeps(held); });
    const Blocked blocked = protection.blockedIn(mask, without(cut, erased), 0);
    return {{.runs = on.draft.runsSetting(erased, 0, true)}, noticeOf(blocked), blocked};
}

Plan planTool(const ToolContext& on, const Threshold& tool) {
    const Grid& grid = on.draft.grid();
    const Target target(on, tool.label);
    const Spans box = spansOf(tool.within.value_or(grid.bounds()), grid);
    Spans matching = inRange(tool.erase ? intersected(target.voxels(), box) : box, on.image, tool.range);
    if (tool.joined) {
        requireInside(*tool.joined, grid);
        if (!contains(matching, *tool.joined, grid))
            throw Error(
                "That voxel is not among those that the threshold takes. Point at one that is, or widen the range.");
        matching = connectedTo(matching, {Span::of(*tool.joined, grid)}, grid);
    }
    return target.change(matching, !tool.erase, Setting::ByFilter);
}

Plan planTool(const ToolContext& on, const FillHoles& tool) {
    const Target target(on, tool.label);
    const Spans holes = holesOf(target.voxels(), on.draft.grid(), tool.axis);
    return target.change(selected(on.draft.mask(), holes, [](LabelValue held) { return held == 0; }), true,
                         Setting::ByFilter);
}

Plan planTool(const ToolContext& on, const Smooth& tool) {
    if (!(tool.sigmaMm > 0 && tool.sigmaMm <= 20)) throw Error("Smoothing takes more than 0 mm, and 20 mm at most.");
    const Target target(on, tool.label);
    const Spans voxels = target.voxels();
    return target.replace(voxels, smoothed(voxels, on.draft.grid(), tool.sigmaMm));
}

Plan planTool(const ToolContext& on, const Margin& tool) {
    if (!(std::abs(tool.mm) <= 100)) throw Error("A margin must lie between -100 and 100 mm.");
    const Grid& grid = on.draft.grid();
    const Target target(on, tool.label);
    const Spans voxels = target.voxels();
    Plan plan = target.replace(voxels, tool.mm < 0 ? shrunk(voxels, grid, -tool.mm) : swept(voxels, {tool.mm}, grid));
    std::array<double, 3> achieved = reachMm({std::abs(tool.mm)}, grid);
    if (std::ranges::max(achieved) == 0 && tool.mm != 0)
        plan.notice = "The margin is thinner than a voxel, so it changes nothing.";
    else if (!on.image.hasSpacing || std::abs(tool.mm) - std::ranges::min(achieved) >= 0.005)
        plan.notice = std::format("In whole voxels, a margin of {:g} mm comes to {}.{}{}", std::abs(tool.mm),
                                  describeMargin(tool.mm, on.image), plan.notice.empty() ? "" : " ", plan.notice);
    for (double& mm : achieved) mm = tool.mm < 0 && mm > 0 ? -mm : mm;
    if (on.image.hasSpacing) plan.marginMm = achieved;
    return plan;
}

Plan planTool(const ToolContext& on, const ClearLabel& tool) {
    const Target target(on, tool.label);
    return target.change(target.voxels(), false, Setting::ByFilter);
}

}  // namespace limn
