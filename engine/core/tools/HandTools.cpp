#include "engine/core/tools/HandTools.h"

#include <cmath>
#include <format>
#include <limits>

#include "engine/core/Error.h"
#include "engine/core/edit/Brush.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/core/geometry/Path.h"
#include "engine/core/tools/BetweenSlices.h"
#include "engine/core/tools/Filters.h"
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

Plan Paint::plan(const ToolContext& on) const {
    const Grid& grid = on.draft.grid();
    return planDrawing(on, *this, swept(spansOf(tracePath(path, grid), grid), {radiusMm, discAxis}, grid));
}

Plan FillOutline::plan(const ToolContext& on) const {
    return planDrawing(on, *this, insideOutline(outline, axis, on.draft.grid()));
}

Plan FillBetweenSlices::plan(const ToolContext& on) const {
    const Target target(on, label);
    const Spans drawn = target.voxels();
    const std::optional<int> across = axis ? axis : axisOfLoneSlices(drawn, on.draft.grid());
    const Spans between = across ? betweenSlices(drawn, on.draft.grid(), *across) : Spans();
    if (between.empty())
        throw Error("There is nothing to fill. Draw \"" + label +
                    "\" on two slices with empty ones between them, so that the shapes lie over each other.");
    return target.change(between, true, Setting::ByHand);
}

Plan EditIsland::plan(const ToolContext& on) const {
    const Grid& grid = on.draft.grid();
    requireInside(voxel, grid);
    const LabelValue held = on.draft.mask().at(voxel);
    if (held == 0) throw Error("There is no label at that voxel. Point at an island.");
    const Target source(on, held);
    if (action != IslandAction::Relabel && (label.empty() || requireLabel(on.labels, label).value != held))
        Protection(on.labels, on.rule).requireTakeable(held);
    const Spans all = source.voxels(), island = connectedTo(all, {Span::of(voxel, grid)}, grid);
    if (action == IslandAction::Relabel) return Target(on, label).change(island, true, Setting::ByHand);
    return source.change(action == IslandAction::Keep ? without(all, island) : island, false, Setting::ByHand);
}

Plan Scissors::plan(const ToolContext& on) const {
    const Protection protection(on.labels, label.empty() ? on.rule : OverwriteRule{});
    std::vector<bool> cuts(std::numeric_limits<LabelValue>::max() + 1);
    if (label.empty()) {
        for (const Label& each : on.labels) cuts[each.value] = true;
        for (const std::string& name : on.rule.hidden)
            if (const Label* hidden = findLabel(on.labels, name)) cuts[hidden->value] = false;
    } else {
        const LabelValue value = requireLabel(on.labels, label).value;
        protection.requireUnlocked(value);
        cuts[value] = true;
    }
    Box box;
    for (const Label& each : on.labels)
        if (cuts[each.value]) box = box.united(on.draft.extents().box(each.value));

    const LabelMap& mask = on.draft.mask();
    const Spans all = selected(mask, spansOf(box, mask.grid), [&](LabelValue held) { return cuts[held]; });
    const Spans seen = seenInside(all, mask.grid, projection, outline);
    const Spans cut = inside ? seen : without(all, seen);
    const Spans erased = selected(mask, cut, [&](LabelValue held) { return !protection.keeps(held); });
    const Blocked blocked = protection.blockedIn(mask, without(cut, erased), 0);
    return {{.runs = on.draft.runsSetting(erased, 0, true)}, noticeOf(blocked), blocked};
}

Plan Threshold::plan(const ToolContext& on) const {
    const Grid& grid = on.draft.grid();
    const Target target(on, label);
    const Spans box = spansOf(within.value_or(grid.bounds()), grid);
    Spans matching = inRange(erase ? intersected(target.voxels(), box) : box, on.image, range);
    if (joined) {
        requireInside(*joined, grid);
        if (!contains(matching, *joined, grid))
            throw Error(
                "That voxel is not among those that the threshold takes. Point at one that is, or widen the range.");
        matching = connectedTo(matching, {Span::of(*joined, grid)}, grid);
    }
    return target.change(matching, !erase, Setting::ByFilter);
}

Plan FillHoles::plan(const ToolContext& on) const {
    const Target target(on, label);
    const Spans holes = holesOf(target.voxels(), on.draft.grid(), axis);
    return target.change(selected(on.draft.mask(), holes, [](LabelValue held) { return held == 0; }), true,
                         Setting::ByFilter);
}

Plan Smooth::plan(const ToolContext& on) const {
    if (!(sigmaMm > 0 && sigmaMm <= 20)) throw Error("Smoothing takes more than 0 mm, and 20 mm at most.");
    const Target target(on, label);
    const Spans voxels = target.voxels();
    return target.replace(voxels, smoothed(voxels, on.draft.grid(), sigmaMm));
}

std::string describeMargin(double mm, const Image& image) {
    const auto [x, y, z] = reachMm({std::abs(mm)}, Orientation(image.grid).uprightGrid());
    const auto shown = [](double reach) { return std::round(reach * 100) / 100; };
    return std::format("{0:g} {3} left–right, {1:g} {3} front–back, {2:g} {3} head–foot", shown(x), shown(y), shown(z),
                       image.hasSpacing ? "mm" : "voxels");
}

Plan Margin::plan(const ToolContext& on) const {
    if (!(std::abs(mm) <= 100)) throw Error("A margin must lie between -100 and 100 mm.");
    const Grid& grid = on.draft.grid();
    const Target target(on, label);
    const Spans voxels = target.voxels();
    Plan result = target.replace(voxels, mm < 0 ? shrunk(voxels, grid, -mm) : swept(voxels, {mm}, grid));
    std::array<double, 3> achieved = reachMm({std::abs(mm)}, grid);
    if (std::ranges::max(achieved) == 0 && mm != 0)
        result.notice = "The margin is thinner than a voxel, so it changes nothing.";
    else if (!on.image.hasSpacing || std::abs(mm) - std::ranges::min(achieved) >= 0.005)
        result.notice = std::format("In whole voxels, a margin of {:g} mm comes to {}.{}{}", std::abs(mm),
                                    describeMargin(mm, on.image), result.notice.empty() ? "" : " ", result.notice);
    for (double& reach : achieved) reach = mm < 0 && reach > 0 ? -reach : reach;
    if (on.image.hasSpacing) result.marginMm = achieved;
    return result;
}

Plan ClearLabel::plan(const ToolContext& on) const {
    const Target target(on, label);
    return target.change(target.voxels(), false, Setting::ByFilter);
}

}  // namespace limn
