#include "engine/core/tools/HandTools.h"

#include <cmath>
#include <format>
#include <limits>

#include "engine/core/Error.h"
#include "engine/core/edit/Brush.h"
#include "engine/core/geometry/IndexMap.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/core/geometry/Path.h"
#include "engine/core/pet/Uptake.h"
#include "engine/core/tools/BetweenSlices.h"
#include "engine/core/tools/Filters.h"
#include "engine/core/tools/Outlines.h"
#include "engine/core/volume/Pieces.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

enum class Setting : std::uint8_t { ByHand, ByFilter };

/// An unlocked label that a tool works on.
class Target {
public:
    Target(const ToolContext& on, LabelValue value)
        : layer_(on.draft, value), protection_(layer_, on.labels, on.rule), value_(value) {
        if (const Label* label = findLabel(on.labels, value)) isDerived_ = label->derivation.has_value();
        protection_.requireUnlocked(value);
    }
    Target(const ToolContext& on, const std::string& name) : Target(on, requireLabel(on.labels, name).value) {}

    [[nodiscard]] const Layer& layer() const { return layer_; }
    [[nodiscard]] Spans voxels() const { return layer_.voxelsOf(value_); }
    /// The part of them that other labels of its layer hold.
    [[nodiscard]] Spans ofOthers(const Spans& spans) const {
        return layer_.selected(spans, [&](LabelValue held) { return held != 0 && held != value_; });
    }
    [[nodiscard]] Plan overlapFirst() const { return {.mustOverlap = {value_}}; }

    [[nodiscard]] Plan change(const Spans& spans, bool include, Setting setting) const {
        const Change change{value_, include};
        const bool byHand = setting == Setting::ByHand;
        // Drawing over the label's own voxels confirms them, so they too become set by hand.
        const Spans taken = layer_.selected(include ? protection_.confined(spans) : spans, [&](LabelValue held) {
            return (byHand && held == value_) || change.alters(held, protection_);
        });
        const Blocked blocked = include ? protection_.blockedIn(layer_, spans, value_) : Blocked{};
        // An update keeps only what is set by hand.
        return {{.runs = layer_.runsSetting(taken, change.result(), byHand || isDerived_)}, noticeOf(blocked), blocked};
    }
    /// Gives the label exactly these voxels, in place of those that it has.
    [[nodiscard]] Plan replace(const Spans& has, const Spans& wanted) const {
        Plan plan = change(without(wanted, has), true, Setting::ByFilter);
        addRuns(plan.edit, change(without(has, wanted), false, Setting::ByFilter).edit.runs);
        return plan;
    }

private:
    Layer layer_;
    Protection protection_;
    LabelValue value_;
    bool isDerived_ = false;
};

Spans inRangeOn(const ToolContext& on, const Spans& voxels, const IntensityRange& range) {
    return inRange(voxels, range.fused ? *on.fusedImage().resampled : on.image, range);
}

LabelValue labelOfIsland(const ToolContext& on, const EditIsland& tool) {
    std::vector<LabelValue> here = on.draft.layers().labelsAt(tool.voxel);
    if (here.empty()) throw Error("There is no label at that voxel. Point at an island.");
    const LabelValue named = tool.label.empty() ? 0 : requireLabel(on.labels, tool.label).value;
    return std::ranges::min(here, {}, [&](LabelValue value) {
        const Label* label = findLabel(on.labels, value);
        return std::pair((value == named) == (tool.action == IslandAction::Relabel),
                         label != nullptr && std::ranges::count(on.rule.hidden, label->name) > 0);
    });
}

template <class Tool>
Plan planDrawing(const ToolContext& on, const Tool& tool, const Spans& drawn) {
    return Target(on, tool.label)
        .change(tool.range ? inRangeOn(on, drawn, *tool.range) : drawn, !tool.erase, Setting::ByHand);
}

}  // namespace

const FusedImage& ToolContext::fusedImage() const {
    if (fused == nullptr) throw Error("This case has no fused image, or it is not registered.");
    return *fused;
}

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
    const LabelValue held = labelOfIsland(on, *this);
    const Target source(on, held);
    if (action != IslandAction::Relabel && (label.empty() || requireLabel(on.labels, label).value != held))
        Protection(on.labels, on.rule).requireTakeable(held);
    const Spans all = source.voxels(), island = connectedTo(all, {Span::of(voxel, grid)}, grid);
    if (action != IslandAction::Relabel)
        return source.change(action == IslandAction::Keep ? without(all, island) : island, false, Setting::ByHand);
    const Target target(on, label);
    Plan moved = target.change(island, true, Setting::ByHand);
    if (!target.layer().has(held)) {
        const Spans arrived = united(spansOf(moved.edit.runs, grid), intersected(island, target.voxels()));
        addRuns(moved.edit, source.change(arrived, false, Setting::ByHand).edit.runs);
    }
    return moved;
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
    Plan result;
    for (const Layer& layer : layersOf(on.draft)) {
        Box box;
        for (const Label& each : on.labels)
            if (cuts[each.value] && layer.has(each.value)) box = box.united(on.draft.extents().box(each.value));
        const Spans all = layer.selected(spansOf(box, layer.grid()), [&](LabelValue held) { return cuts[held]; });
        const Spans seen = seenInside(all, layer.grid(), projection, outline);
        const Spans cut = inside ? seen : without(all, seen);
        const Spans erased = layer.selected(cut, [&](LabelValue held) { return !protection.keeps(held); });
        addRuns(result.edit, layer.runsSetting(erased, 0, true));
        const Blocked blocked = protection.blockedIn(layer, without(cut, erased), 0);
        const std::size_t total = result.blocked.voxels + blocked.voxels;
        if (blocked.voxels > result.blocked.voxels) result.blocked = blocked;
        result.blocked.voxels = total;
    }
    result.notice = noticeOf(result.blocked);
    return result;
}

Plan OutlineLesion::plan(const ToolContext& on) const {
    if (isPercent && !(level > 0 && level < 100)) throw Error("A share of the maximum lies between 0 and 100%.");
    const Target target(on, label);
    const Image &own = fused ? *on.fusedImage().own : on.image, &shown = fused ? *on.fusedImage().resampled : on.image;
    Spans outlined;
    std::optional<LesionLevels> levels;
    for (const VoxelIndex voxel : voxels) {
        requireInside(voxel, shown.grid);
        const std::optional<VoxelIndex> at = IndexMap(shown.grid, own.grid).nearest(voxel);
        if (!at) throw Error("The fused image does not reach that point.");
        const Uptake uptake = isPercent ? uptakeAtShare(own, channel, *at, level / 100)
                                        : uptakeAtValue(own, channel, *at, static_cast<float>(level));
        outlined = united(outlined, uptakeOn(shown, own, channel, uptake));
        levels = uptake.levels;
    }
    Plan result = target.change(outlined, !erase, Setting::ByFilter);
    result.lesion = levels;
    return result;
}

Plan Combine::plan(const ToolContext& on) const {
    const Target target(on, label);
    const Label& second = requireLabel(on.labels, with);
    if (&second == &requireLabel(on.labels, label)) throw Error("Choose another label to combine it with.");
    const Spans has = target.voxels(), other = on.draft.layers().voxelsOf(second.value);
    if (how == How::Subtract) return target.replace(has, without(has, other));
    if (how == How::Intersect) return target.replace(has, intersected(has, other));
    if (!target.ofOthers(other).empty()) return target.overlapFirst();
    Plan result = target.replace(has, how == How::Add ? united(has, other) : other);
    if (how == How::Copy && on.rule.mode == Overwrite::OneLabel &&
        voxelCount(without(other, has)) > voxelCount(intersected(spansOf(result.edit.runs, on.draft.grid()), other)))
        throw Error("The overwrite rule would keep part of the copy out. Choose another rule.");
    return result;
}

Plan Threshold::plan(const ToolContext& on) const {
    const Grid& grid = on.draft.grid();
    const Target target(on, label);
    const Spans box = spansOf(within.value_or(grid.bounds()), grid);
    Spans matching = inRangeOn(on, erase ? intersected(target.voxels(), box) : box, range);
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
    return target.change(target.layer().selected(holes, [](LabelValue held) { return held == 0; }), true,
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
    const Spans wanted = mm < 0 ? shrunk(voxels, grid, -mm) : swept(voxels, {mm}, grid);
    Plan result = target.replace(voxels, wanted);
    if (const Spans met = target.ofOthers(wanted); !met.empty() && !takesFromOthers && on.rule.mode == Overwrite::All) {
        const bool cutsOthers = std::ranges::any_of(result.edit.runs, [](const Run& run) { return run.before != 0; });
        const Spans left = without(wanted, met);
        const bool splits = piecesOf(left, grid, Touch::Corner).size() > piecesOf(voxels, grid, Touch::Corner).size();
        if (cutsOthers || splits || !intersected(holesOf(left, grid, {}), met).empty()) return target.overlapFirst();
    }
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
    return {{.runs = target.layer().runsSetting(target.voxels(), 0, false)}};
}

}  // namespace limn
