#include "engine/core/segmenter/ClickRules.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/core/geometry/Path.h"

namespace limn {
namespace {

Spans adviceWithin(const Region& advice, const Box& limit, const Grid& grid) {
    if (advice.inside.size() != advice.box.voxelCount()) throw Error("The model's answer does not fill its own box.");
    return spansOf(advice, grid, limit);
}

/// Rules 1 to 4. `roots` are where the change must hang together.
Plan obey(const Draft& draft, const Protection& protection, Change change, const Spans& advice, const Spans& forced,
          const Spans& roots) {
    const Spans wanted = united(unprotected(draft, advice, change.result()), forced);
    const Spans altered =
        selected(draft.mask(), wanted, [&](LabelValue held) { return change.alters(held, protection); });
    const Spans piece = intersected(connectedTo(altered, roots, draft.grid()), altered);
    Plan plan{.edit = {.runs = draft.runsSetting(piece, change.result(), false)}};
    if (!change.include || protection.blockedIn(draft.mask(), wanted, change.label).voxels == 0) return plan;
    const Spans gained = selected(draft.mask(), wanted, [&](LabelValue held) { return held != change.label; });
    plan.blocked = protection.blockedIn(draft.mask(), connectedTo(gained, roots, draft.grid()), change.label);
    // That advice ends at a kept neighbour is what keeping it is for, and no news.
    plan.notice = noticeOf(protection.blockedIn(draft.mask(), forced, change.label));
    return plan;
}

/// The voxel of `spans` that is nearest to `centre`, or else `centre`.
VoxelIndex nearestIn(const Spans& spans, VoxelIndex centre, const Grid& grid) {
    const Orientation orientation(grid);
    const Grid& upright = orientation.uprightGrid();
    const VoxelIndex target = orientation.toUpright(centre);
    VoxelIndex nearest = centre;
    std::pair best{std::numeric_limits<double>::infinity(), std::size_t{0}};
    for (const Span span : spans) {
        VoxelIndex voxel = span.first(grid);
        voxel.i = std::clamp(centre.i, span.begin, span.end - 1);
        const VoxelIndex turned = orientation.toUpright(voxel);
        const std::pair rank{squaredDistanceMm(turned, target, upright), upright.offsetOf(turned)};
        if (rank < best) std::tie(best, nearest) = std::pair(rank, voxel);
    }
    return nearest;
}

/// The label's 26-connected piece that is nearest to a voxel.
Spans nearestPiece(const Draft& draft, LabelValue label, VoxelIndex voxel) {
    const Grid& grid = draft.grid();
    const Spans all = spansOf(draft, label);
    return all.empty() ? all : connectedTo(all, {Span::of(nearestIn(all, voxel, grid), grid)}, grid);
}

/// Whether a box or a lasso is around a structure that has the label already, and so asks for the rest of it.
bool enclosesAgain(const Draft& draft, const Prompt& prompt, VoxelIndex anchor) {
    return (prompt.kind == PromptKind::Box || prompt.kind == PromptKind::Lasso) && prompt.include &&
           draft.mask().at(anchor) == prompt.label;
}

/// Another label at a box's centre is a neighbour or an inclusion, and the structure lies beside it. But if that label
/// fills most of the box, the structure is to be taken out of it.
VoxelIndex anchorOfBox(const Draft& draft, const Protection& protection, LabelValue label, const Box& box,
                       VoxelIndex centre) {
    const auto isFree = [&](LabelValue held) {
        return held == label || (!protection.keeps(held) && (held == 0 || protection.keeps(0)));
    };
    const LabelValue other = draft.mask().at(centre);
    if (isFree(other)) return centre;
    const Spans inside = spansOf(box, draft.grid());
    const Spans taken = selected(draft.mask(), inside, [&](LabelValue held) { return held == other; });
    if (!protection.keeps(other) && 2 * voxelCount(taken) > box.voxelCount()) return centre;
    return nearestIn(selected(draft.mask(), inside, isFree), centre, draft.grid());
}

/// A voxel of the prompt where there is something to change, if it has one.
VoxelIndex chooseAnchor(const Draft& draft, const Protection& protection, const Prompt& prompt,
                        const Guidance& guidance) {
    const auto alters = [&](LabelValue held) { return Change{prompt.label, prompt.include}.alters(held, protection); };
    VoxelIndex anchor = std::ranges::min(guidance.seeds, {}, [&](const Seed& seed) {
                            const LabelValue held = draft.mask().at(seed.voxel);
                            return std::pair(!alters(held), held != prompt.label && protection.keeps(held));
                        }).voxel;
    const bool isBox = prompt.kind == PromptKind::Box;
    if (isBox && prompt.include) {
        anchor = anchorOfBox(draft, protection, prompt.label, prompt.bounds(), anchor);
    } else if (!enclosesAgain(draft, prompt, anchor)) {
        const Spans marked = isBox ? spansOf(prompt.bounds(), draft.grid()) : guidance.forced;
        anchor = nearestIn(selected(draft.mask(), marked, alters), anchor, draft.grid());
    }
    if (const LabelValue held = draft.mask().at(anchor); prompt.include && held != prompt.label)
        protection.requireTakeable(held);
    return anchor;
}

std::vector<VoxelIndex> traceAll(const Paths& paths, const Grid& grid) {
    std::vector<VoxelIndex> voxels;
    for (const auto& points : paths) std::ranges::copy(tracePath(points, grid), std::back_inserter(voxels));
    return voxels;
}

}  // namespace

Plan planPrompt(const Draft& draft, const LabelScheme& labels, Prompt prompt, InferenceSession& model,
                const OverwriteRule& rule) {
    const Grid& grid = draft.grid();
    const Guidance guidance = guidanceOf(prompt, grid);
    const Protection protection(labels, rule);
    protection.requireUnlocked(prompt.label);
    const Change change{prompt.label, prompt.include};
    const VoxelIndex anchor = chooseAnchor(draft, protection, prompt, guidance);
    const Spans structure = nearestPiece(draft, prompt.label, anchor);
    const Spans atAnchor{Span::of(anchor, grid)};
    Spans pointedAt = selected(draft.mask(), united(guidance.forced, atAnchor),
                               [&](LabelValue held) { return change.alters(held, protection); });

    const Region answer = model.answer({draft, labels, prompt, anchor, std::move(pointedAt), boxOf(structure, grid)});
    const Spans advice =
        without(adviceWithin(answer, guidance.limit, grid), spansOf(guidance.settled.intersected(answer.box), grid));

    // A box's anchor is our choice and not the user's, so it overturns no more than the model may.
    const Spans forced = united(guidance.forced, unprotected(draft, atAnchor, change.result()));
    const Spans roots = united(forced, enclosesAgain(draft, prompt, anchor) ? structure : atAnchor);
    Plan plan = obey(draft, protection, change, advice, forced, roots);
    prompt.id = draft.nextPromptId();
    plan.edit.promptsAdded.push_back(std::move(prompt));
    return plan;
}

Plan planGrowth(const Draft& draft, const Image& image, const LabelScheme& labels, LabelValue label,
                const Paths& inside, const Paths& outside, const Grower& grow, const OverwriteRule& rule) {
    const Grid& grid = draft.grid();
    if (inside.empty()) throw Error("Growing needs at least one scribble inside the structure.");
    const std::vector<VoxelIndex> insideVoxels = traceAll(inside, grid), outsideVoxels = traceAll(outside, grid);
    const Protection protection(labels, rule);
    protection.requireUnlocked(label);
    const Spans grown = adviceWithin(grow(image, insideVoxels, outsideVoxels), grid.bounds(), grid);
    const Spans forced = spansOf(insideVoxels, grid);
    return obey(draft, protection, {label, true}, without(grown, spansOf(outsideVoxels, grid)), forced, forced);
}

}  // namespace limn
