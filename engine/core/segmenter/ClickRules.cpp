#include "engine/core/segmenter/ClickRules.h"

#include <algorithm>
#include <limits>
#include <string>
#include <tuple>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/core/geometry/Path.h"
#include "engine/core/volume/Pieces.h"

namespace limn {
namespace {

Spans adviceWithin(const Region& advice, const Box& limit, const Grid& grid) {
    if (advice.inside.size() != advice.box.voxelCount()) throw Error("The model's answer does not fill its own box.");
    return spansOf(advice, grid, limit);
}

Spans alteredOf(const Spans& spans, const Draft& draft, const Protection& protection, Change change) {
    return selected(draft.mask(), spans, [&](LabelValue held) { return change.alters(held, protection); });
}

/// Rules 1 to 4. `roots` are where the change must hang together.
Plan obey(const Draft& draft, const Protection& protection, Change change, const Spans& advice, const Spans& forced,
          const Spans& roots) {
    const Spans wanted = united(unprotected(draft, advice, change.result()), forced);
    const Spans altered = alteredOf(wanted, draft, protection, change);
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

/// Another label in the middle of a box or a lasso is a neighbour or an inclusion, and the structure lies beside it.
/// But if that label fills most of the shape, the structure is to be taken out of it.
VoxelIndex anchorInside(const Draft& draft, const Protection& protection, LabelValue label, const Spans& enclosed,
                        VoxelIndex middle) {
    const auto isFree = [&](LabelValue held) {
        return held == label || (!protection.keeps(held) && (held == 0 || protection.keeps(0)));
    };
    const LabelValue other = draft.mask().at(middle);
    if (isFree(other)) return middle;
    const Spans taken = selected(draft.mask(), enclosed, [&](LabelValue held) { return held == other; });
    if (!protection.keeps(other) && 2 * voxelCount(taken) > voxelCount(enclosed)) return middle;
    const Spans free = selected(draft.mask(), enclosed, isFree);
    return nearestIn(free.empty() ? alteredOf(enclosed, draft, protection, {label, true}) : free, middle, draft.grid());
}

/// A voxel of the prompt where there is something to change, if it has one.
VoxelIndex chooseAnchor(const Draft& draft, const Protection& protection, const Prompt& prompt,
                        const Guidance& guidance) {
    const Change change{prompt.label, prompt.include};
    VoxelIndex anchor =
        std::ranges::min(guidance.seeds, {}, [&](const Seed& seed) {
            const LabelValue held = draft.mask().at(seed.voxel);
            return std::pair(!change.alters(held, protection), held != prompt.label && protection.keeps(held));
        }).voxel;
    if (prompt.encloses() && prompt.include) {
        anchor = anchorInside(draft, protection, prompt.label, guidance.enclosed, guidance.seeds.front().voxel);
    } else {
        const Spans& marked = prompt.encloses() ? guidance.enclosed : guidance.forced;
        anchor = nearestIn(alteredOf(marked, draft, protection, change), anchor, draft.grid());
    }
    if (const LabelValue held = draft.mask().at(anchor); prompt.include && held != prompt.label)
        protection.requireTakeable(held);
    return anchor;
}

/// The label's pieces that a box or a lasso is drawn around, and so asks for the rest of: the one at its anchor, and
/// those that lie mostly inside it, as far as its slice shows. One that only reaches into it is a neighbour.
Spans enclosedAgain(const Draft& draft, LabelValue label, const Guidance& guidance, VoxelIndex anchor) {
    const Grid& grid = draft.grid();
    const Spans slice = spansOf(guidance.slice, grid);
    Spans again;
    for (const Spans& piece : piecesOf(spansOf(draft, label), grid, Touch::Corner)) {
        const std::size_t shown = voxelCount(slice.empty() ? piece : intersected(piece, slice));
        if (2 * voxelCount(intersected(piece, guidance.enclosed)) > shown || contains(piece, anchor, grid))
            again.insert(again.end(), piece.begin(), piece.end());
    }
    std::ranges::sort(again);
    return again;
}

/// The piece with most voxels in `enclosed`, and of equals the nearest to the anchor. Empty if none reaches into it.
Spans fullestPiece(const Spans& spans, const Spans& enclosed, VoxelIndex anchor, const Grid& grid) {
    std::size_t most = 0;
    Spans inFullest;
    for (const Spans& piece : piecesOf(spans, grid, Touch::Corner)) {
        const Spans inside = intersected(piece, enclosed);
        const std::size_t count = voxelCount(inside);
        if (count < most) continue;
        inFullest = count > most ? inside : united(inFullest, inside);
        most = count;
    }
    return most == 0 ? Spans() : connectedTo(spans, {Span::of(nearestIn(inFullest, anchor, grid), grid)}, grid);
}

/// Rules 1 to 4 for a box or a lasso.
Plan obeyWithin(const Draft& draft, const Protection& protection, const Prompt& prompt, const Guidance& guidance,
                VoxelIndex anchor, const Spans& advice) {
    const Change change{prompt.label, prompt.include};
    Spans offered = alteredOf(unprotected(draft, advice, change.result()), draft, protection, change);
    if (prompt.include) offered = united(offered, enclosedAgain(draft, prompt.label, guidance, anchor));
    Plan plan =
        obey(draft, protection, change, advice, {}, fullestPiece(offered, guidance.enclosed, anchor, draft.grid()));
    if (!plan.edit.runs.empty()) return plan;

    const Spans inside = intersected(advice, guidance.enclosed);
    if (prompt.include) plan.blocked = protection.blockedIn(draft.mask(), inside, prompt.label);
    if (plan.blocked.voxels > 0)
        plan.notice = noticeOf(plan.blocked);
    else if (!alteredOf(intersected(inside, draft.byHand()), draft, protection, change).empty())
        plan.notice = "The model leaves what was drawn or erased by hand. Use a hand tool to change it.";
    else
        plan.notice = std::string("The model found nothing to ") + (prompt.include ? "add" : "remove") + " in this " +
                      (prompt.kind == PromptKind::Box ? "box" : "lasso") + ". Try a click on the structure.";
    return plan;
}

std::vector<VoxelIndex> traceAll(const Paths& paths, const Grid& grid) {
    std::vector<VoxelIndex> voxels;
    for (const auto& points : paths) std::ranges::copy(tracePath(points, grid), std::back_inserter(voxels));
    return voxels;
}

}  // namespace

Plan planPrompt(const Draft& draft, const LabelScheme& labels, Prompt prompt, InferenceSession& model,
                const OverwriteRule& rule, int choice, const LogOdds& logOdds) {
    const Grid& grid = draft.grid();
    const Guidance guidance = guidanceOf(prompt, grid);
    const Protection protection(labels, rule);
    protection.requireUnlocked(prompt.label);
    const Change change{prompt.label, prompt.include};
    const VoxelIndex anchor = chooseAnchor(draft, protection, prompt, guidance);
    const Box labelBox = boxOf(nearestPiece(draft, prompt.label, anchor), grid);

    const Spans pointedAt = alteredOf(guidance.forced, draft, protection, change);
    const Region answer = model.answer({draft, labels, prompt, anchor, pointedAt, labelBox, choice, logOdds});
    const Spans besideShape = without(spansOf(guidance.slice, grid), guidance.enclosed);
    const Spans advice = without(adviceWithin(answer, guidance.limit, grid), besideShape);

    Plan plan = prompt.encloses() ? obeyWithin(draft, protection, prompt, guidance, anchor, advice)
                                  : obey(draft, protection, change, advice, guidance.forced, guidance.forced);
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
