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

Spans alteredOf(const Spans& spans, const Layer& layer, const Protection& protection, Change change) {
    return layer.selected(change.include ? protection.confined(spans) : spans,
                          [&](LabelValue held) { return change.alters(held, protection); });
}

/// Rules 1 to 4. `roots` are where the change must hang together.
Plan obey(const Layer& layer, const Protection& protection, Change change, const Spans& advice, const Spans& forced,
          const Spans& roots) {
    const Spans wanted = united(unprotected(layer, advice, change.result()), forced);
    const Spans altered = alteredOf(wanted, layer, protection, change);
    const Spans piece = intersected(connectedTo(altered, roots, layer.grid()), altered);
    Plan plan{.edit = {.runs = layer.runsSetting(piece, change.result(), false)}};
    if (!change.include || protection.blockedIn(layer, wanted, change.label).voxels == 0) return plan;
    const Spans gained = layer.selected(wanted, [&](LabelValue held) { return held != change.label; });
    plan.blocked = protection.blockedIn(layer, connectedTo(gained, roots, layer.grid()), change.label);
    // That advice ends at a kept neighbour is what keeping it is for, and no news.
    plan.notice = noticeOf(protection.blockedIn(layer, forced, change.label));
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
Spans nearestPiece(const Layer& layer, LabelValue label, VoxelIndex voxel) {
    const Grid& grid = layer.grid();
    const Spans all = layer.voxelsOf(label);
    return all.empty() ? all : connectedTo(all, {Span::of(nearestIn(all, voxel, grid), grid)}, grid);
}

/// Another label in the middle of a box or a lasso is a neighbour or an inclusion, and the structure lies beside it.
/// But if that label fills most of the shape, the structure is to be taken out of it.
VoxelIndex anchorInside(const Layer& layer, const Protection& protection, LabelValue label, const Spans& enclosed,
                        VoxelIndex middle) {
    const auto isFree = [&](LabelValue held) {
        return held == label || (!protection.keeps(held) && (held == 0 || protection.keeps(0)));
    };
    const LabelValue other = layer.at(middle);
    if (isFree(other)) return middle;
    const Spans taken = layer.selected(enclosed, [&](LabelValue held) { return held == other; });
    if (!protection.keeps(other) && 2 * voxelCount(taken) > voxelCount(enclosed)) return middle;
    const Spans free = layer.selected(enclosed, isFree);
    return nearestIn(free.empty() ? alteredOf(enclosed, layer, protection, {label, true}) : free, middle, layer.grid());
}

/// A voxel of the prompt where there is something to change, if it has one.
VoxelIndex chooseAnchor(const Layer& layer, const Protection& protection, const Prompt& prompt,
                        const Guidance& guidance) {
    const Change change{prompt.label, prompt.include};
    VoxelIndex anchor =
        std::ranges::min(guidance.seeds, {}, [&](const Seed& seed) {
            const LabelValue held = layer.at(seed.voxel);
            return std::pair(!change.alters(held, protection), held != prompt.label && protection.keeps(held));
        }).voxel;
    if (prompt.encloses() && prompt.include) {
        anchor = anchorInside(layer, protection, prompt.label, guidance.enclosed, guidance.seeds.front().voxel);
    } else {
        const Spans& marked = prompt.encloses() ? guidance.enclosed : guidance.forced;
        anchor = nearestIn(alteredOf(marked, layer, protection, change), anchor, layer.grid());
    }
    if (const LabelValue held = layer.at(anchor); prompt.include && held != prompt.label)
        protection.requireTakeable(held);
    if (prompt.include && protection.confined({Span::of(anchor, layer.grid())}).empty())
        throw Error("The overwrite rule keeps edits inside one label, and that point lies outside it.");
    return anchor;
}

/// The label's pieces that a box or a lasso is drawn around, and so asks for the rest of: the one at its anchor, and
/// those that lie mostly inside it, as far as its slice shows. One that only reaches into it is a neighbour.
Spans enclosedAgain(const Layer& layer, LabelValue label, const Guidance& guidance, VoxelIndex anchor) {
    const Grid& grid = layer.grid();
    const Spans slice = guidance.drawnIn(grid);
    Spans again;
    for (const Spans& piece : piecesOf(layer.voxelsOf(label), grid, Touch::Corner)) {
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
Plan obeyWithin(const Layer& layer, const Protection& protection, const Prompt& prompt, const Guidance& guidance,
                VoxelIndex anchor, const Spans& advice) {
    const Change change{prompt.label, prompt.include};
    Spans offered = alteredOf(unprotected(layer, advice, change.result()), layer, protection, change);
    if (prompt.include) offered = united(offered, enclosedAgain(layer, prompt.label, guidance, anchor));
    Plan plan =
        obey(layer, protection, change, advice, {}, fullestPiece(offered, guidance.enclosed, anchor, layer.grid()));
    if (!plan.edit.runs.empty()) return plan;

    const Spans inside = intersected(advice, guidance.enclosed);
    if (prompt.include) plan.blocked = protection.blockedIn(layer, inside, prompt.label);
    if (plan.blocked.voxels > 0)
        plan.notice = noticeOf(plan.blocked);
    else if (!alteredOf(intersected(inside, layer.byHand()), layer, protection, change).empty())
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
    const Layer layer(draft, prompt.label);
    const Protection protection(layer, labels, rule);
    protection.requireUnlocked(prompt.label);
    const Change change{prompt.label, prompt.include};
    const VoxelIndex anchor = chooseAnchor(layer, protection, prompt, guidance);
    const Box labelBox = boxOf(nearestPiece(layer, prompt.label, anchor), grid);

    const Spans pointedAt = alteredOf(guidance.forced, layer, protection, change);
    const Region answer = model.answer({layer, labels, prompt, anchor, pointedAt, labelBox, choice, logOdds});
    const Spans besideShape = without(guidance.drawnIn(grid), guidance.enclosed);
    const Spans advice = without(adviceWithin(answer, guidance.limit, grid), besideShape);

    Plan plan = prompt.encloses() ? obeyWithin(layer, protection, prompt, guidance, anchor, advice)
                                  : obey(layer, protection, change, advice, guidance.forced, guidance.forced);
    prompt.id = draft.nextPromptId();
    plan.edit.promptsAdded.push_back(std::move(prompt));
    return plan;
}

Plan planGrowth(const Draft& draft, const Image& image, const LabelScheme& labels, LabelValue label,
                const Paths& inside, const Paths& outside, const Grower& grow, const OverwriteRule& rule) {
    const Grid& grid = draft.grid();
    if (inside.empty()) throw Error("Growing needs at least one scribble inside the structure.");
    const std::vector<VoxelIndex> insideVoxels = traceAll(inside, grid), outsideVoxels = traceAll(outside, grid);
    const Layer layer(draft, label);
    const Protection protection(layer, labels, rule);
    protection.requireUnlocked(label);
    const Spans grown = adviceWithin(grow(image, insideVoxels, outsideVoxels), grid.bounds(), grid);
    const Spans forced = spansOf(insideVoxels, grid);
    return obey(layer, protection, {label, true}, without(grown, spansOf(outsideVoxels, grid)), forced, forced);
}

}  // namespace limn
