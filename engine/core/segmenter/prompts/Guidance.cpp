#include "engine/core/segmenter/prompts/Guidance.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "engine/core/Error.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/core/geometry/Path.h"
#include "engine/core/segmenter/prompts/ObliqueLasso.h"
#include "engine/core/volume/DistanceTransform.h"

namespace limn {
namespace {

using Voxels = std::vector<VoxelIndex>;

constexpr double seedGapMm = 4, hintMarginMm = 2;
/// A lasso is loose, so its seeds lie at least this share of its greatest depth inside it.
constexpr float lassoSeedDepth = 0.75F;
constexpr std::size_t scribbleSeeds = 24, lassoSeeds = 8, lassoHints = 12;

/// A prompt's meaning on the upright grid, where every rounding and every tie falls the same way for any file.
struct Shape {
    Voxels seeds{}, hints{}, forced{};
    Box limit{}, slice{};
    Voxels enclosed{};  ///< Only of an oblique lasso.
};

/// The first candidate, and then again and again the one farthest from all those taken.
Voxels spreadOut(const Voxels& candidates, std::size_t most, const Grid& grid) {
    if (candidates.empty()) return {};
    Voxels taken{candidates.front()};
    std::vector<double> gaps(candidates.size(), std::numeric_limits<double>::infinity());
    while (taken.size() < most) {
        for (std::size_t index = 0; index < gaps.size(); ++index)
            gaps[index] = std::min(gaps[index], squaredDistanceMm(candidates[index], taken.back(), grid));
        const auto widest = std::ranges::max_element(gaps);
        if (*widest < seedGapMm * seedGapMm) break;
        taken.push_back(candidates[widest - gaps.begin()]);
    }
    return taken;
}

template <class Accept>
Voxels voxelsWhere(const Box& box, const Accept& accept) {
    Voxels voxels;
    for (int k = box.begin.k; k < box.end.k; ++k)
        for (int j = box.begin.j; j < box.end.j; ++j)
            for (int i = box.begin.i; i < box.end.i; ++i)
                if (accept(box.offsetOf({i, j, k}))) voxels.push_back({i, j, k});
    return voxels;
}

int hintMargin(const Grid& grid, int axis) {
    return static_cast<int>(std::clamp(std::round(hintMarginMm / grid.spacingMm[axis]), 2.0, 16.0));
}

/// The whole slice in which a flat box lies.
Box sliceOf(const Box& flat, int normal, const Grid& grid) {
    Box slice = grid.bounds();
    slice.begin[normal] = flat.begin[normal];
    slice.end[normal] = flat.end[normal];
    return slice;
}

Shape clickShape(const Voxels& points, const Grid& grid) {
    if (points.size() != 1) throw Error("A click needs exactly one voxel.");
    return {.seeds = points, .forced = points, .limit = grid.bounds()};
}

Shape scribbleShape(const Voxels& points, const Grid& grid) {
    const Voxels path = tracePath(points, grid);
    return {.seeds = spreadOut(path, scribbleSeeds, grid), .forced = path, .limit = grid.bounds()};
}

Shape boxShape(const Voxels& points, const Box& box, const Grid& grid) {
    if (points.size() != 2) throw Error("A box needs two opposite corners.");
    Shape shape;
    VoxelIndex centre;
    for (int axis = 0; axis < 3; ++axis) centre[axis] = (points[0][axis] + points[1][axis]) / 2;
    shape.seeds = {centre};
    for (int axis = 0; axis < 3; ++axis) {
        if (box.extent(axis) == 1) {
            shape.slice = sliceOf(box, axis, grid);  // A mere line lies in two slices, and the more axial one counts.
            continue;
        }
        for (const int beyond :
             {box.begin[axis] - hintMargin(grid, axis), box.end[axis] - 1 + hintMargin(grid, axis)}) {
            shape.hints.push_back(centre);
            shape.hints.back()[axis] = beyond;
        }
    }
    shape.limit = shape.slice.empty() ? box : grid.bounds();
    return shape;
}

/// The outline and what it winds around, in the plane of the axes `u` and `v`.
Region fillOutline(Voxels outline, int u, int v, const Box& box, const Grid& grid) {
    outline.push_back(outline.front());
    const Voxels path = tracePath(outline, grid);
    // Each step between two lines of the plane changes the winding number of everything to its right.
    std::vector<int> turns(box.voxelCount());
    for (std::size_t step = 1; step < path.size(); ++step) {
        const int rise = path[step][v] - path[step - 1][v];
        turns[box.offsetOf(rise > 0 ? path[step - 1] : path[step])] += rise;
    }
    Region region(box);
    VoxelIndex voxel = box.begin;
    for (; voxel[v] < box.end[v]; ++voxel[v]) {
        int winding = 0;
        for (voxel[u] = box.begin[u]; voxel[u] < box.end[u]; ++voxel[u]) {
            winding += turns[box.offsetOf(voxel)];
            region.inside[box.offsetOf(voxel)] = winding != 0 ? 1 : 0;
        }
    }
    for (const VoxelIndex onPath : path) region.inside[box.offsetOf(onPath)] = 1;
    return region;
}

/// The axis across a lasso's slice.
int normalOf(const Voxels& points, const Box& span) {
    const std::array extents{span.extent(0), span.extent(1), span.extent(2)};
    if (points.size() < 3 || std::ranges::count(extents, 1) != 1)
        throw Error("A lasso needs three or more voxels that enclose an area in one slice.");
    return static_cast<int>(std::ranges::find(extents, 1) - extents.begin());
}

Shape lassoShape(const Voxels& points, const Box& span, const Grid& grid) {
    const int normal = normalOf(points, span);
    const int u = normal == 0 ? 1 : 0, v = normal == 2 ? 1 : 2;

    std::array<int, 3> margin{};
    for (const int axis : {u, v}) margin[axis] = hintMargin(grid, axis);
    Region region = fillOutline(points, u, v, span.grown(margin), grid);
    Shape shape{.limit = grid.bounds(), .slice = sliceOf(span, normal, grid)};

    const std::vector<float> depths = squaredDepths(region, grid.spacingMm);
    const float deepEnough = lassoSeedDepth * lassoSeedDepth * std::ranges::max(depths);
    Voxels wellInside = voxelsWhere(region.box, [&](std::size_t at) { return depths[at] >= deepEnough; });
    std::iter_swap(wellInside.begin(), std::ranges::max_element(wellInside, {}, [&](VoxelIndex voxel) {
                       return depths[region.box.offsetOf(voxel)];
                   }));
    shape.seeds = spreadOut(wellInside, lassoSeeds, grid);

    // Measured in margins, so that the ring of hints is closed however unequal the spacing.
    for (std::uint8_t& inside : region.inside) inside ^= 1U;
    std::array<double, 3> perMargin{1, 1, 1};
    for (const int axis : {u, v}) perMargin[axis] = 1.0 / margin[axis];
    const std::vector<float> away = squaredDepths(region, perMargin);
    const Voxels ring = voxelsWhere(region.box, [&](std::size_t at) { return away[at] > 0.9F && away[at] < 1.6F; });
    shape.hints = spreadOut(ring, lassoHints, grid);
    return shape;
}

Shape obliqueLassoShape(const Prompt& prompt, const Grid& grid) {
    const ObliqueLasso lasso(prompt.points, grid);
    const double marginMm = std::max(hintMarginMm, 2 * std::ranges::min(grid.spacingMm));
    const Box near = prompt.bounds().grown({2 * hintMargin(grid, 0), 2 * hintMargin(grid, 1), 2 * hintMargin(grid, 2)});
    std::vector<std::pair<double, VoxelIndex>> inside;
    Voxels ring;
    forEachVoxel(near.intersected(grid.bounds()), [&](VoxelIndex voxel) {
        if (!lasso.cuts(voxel)) return;
        const double depth = lasso.depthMm(voxel);
        if (depth > -1e-6) inside.emplace_back(depth, voxel);
        if (depth < -0.9 * marginMm && depth > -1.6 * marginMm) ring.push_back(voxel);
    });
    if (inside.empty()) throw Error("The lasso encloses no voxel.");
    std::ranges::stable_sort(inside, std::greater(), [](const auto& one) { return one.first; });
    Shape shape{.hints = spreadOut(ring, lassoHints, grid), .limit = grid.bounds()};
    Voxels wellInside{inside.front().second};
    for (const auto& [depth, voxel] : inside) {
        shape.enclosed.push_back(voxel);
        if (depth >= lassoSeedDepth * inside.front().first) wellInside.push_back(voxel);
    }
    shape.seeds = spreadOut(wellInside, lassoSeeds, grid);
    return shape;
}

Shape shapeOf(const Prompt& prompt, const Grid& grid) {
    switch (prompt.kind) {
        case PromptKind::Click:
            return clickShape(prompt.points, grid);
        case PromptKind::Scribble:
            return scribbleShape(prompt.points, grid);
        case PromptKind::Box:
            return boxShape(prompt.points, prompt.bounds(), grid);
        case PromptKind::Lasso:
            return prompt.isObliqueLasso() ? obliqueLassoShape(prompt, grid)
                                           : lassoShape(prompt.points, prompt.bounds(), grid);
    }
    throw Error("This kind of prompt is unknown.");
}

Prompt turnedUpright(Prompt prompt, const Grid& grid, const Orientation& orientation) {
    for (VoxelIndex& point : prompt.points) {
        requireInside(point, grid);
        point = orientation.toUpright(point);
    }
    return prompt;
}

/// The upright grid with plain axes, which tracePath cannot turn a second time.
Grid plainGrid(const Orientation& orientation) {
    return {.size = orientation.uprightGrid().size, .spacingMm = orientation.uprightGrid().spacingMm};
}

}  // namespace

Region enclosedBy(const Prompt& prompt, const Grid& grid) {
    const Orientation orientation(grid);
    const Prompt turned = turnedUpright(prompt, grid, orientation);
    Region region(prompt.bounds());
    if (prompt.kind == PromptKind::Box) std::ranges::fill(region.inside, 1);
    if (prompt.kind != PromptKind::Lasso) return region;
    const int normal = normalOf(turned.points, turned.bounds());
    const Region filled =
        fillOutline(turned.points, normal == 0 ? 1 : 0, normal == 2 ? 1 : 2, turned.bounds(), plainGrid(orientation));
    for (const VoxelIndex voxel : voxelsWhere(filled.box, [&](std::size_t at) { return filled.inside[at] != 0; }))
        region.inside[region.box.offsetOf(orientation.toFile(voxel))] = 1;
    return region;
}

Guidance guidanceOf(const Prompt& prompt, const Grid& grid) {
    const Orientation orientation(grid);
    const Grid upright = plainGrid(orientation);
    Shape shape = shapeOf(turnedUpright(prompt, grid, orientation), upright);

    Guidance guidance;
    for (const VoxelIndex seed : shape.seeds)
        guidance.seeds.push_back({orientation.toFile(seed), prompt.label, prompt.include});
    for (const VoxelIndex hint : shape.hints)
        if (upright.contains(hint)) guidance.hints.push_back({orientation.toFile(hint), prompt.label, !prompt.include});
    for (Voxels* voxels : {&shape.forced, &shape.enclosed})
        for (VoxelIndex& voxel : *voxels) voxel = orientation.toFile(voxel);
    guidance.forced = spansOf(shape.forced, grid);
    if (prompt.kind == PromptKind::Box) guidance.enclosed = spansOf(prompt.bounds(), grid);
    if (prompt.isObliqueLasso()) {
        guidance.enclosed = spansOf(shape.enclosed, grid);
        guidance.plane = ObliqueLasso(prompt.points, grid).plane();
    } else if (prompt.kind == PromptKind::Lasso) {
        guidance.enclosed = spansOf(enclosedBy(prompt, grid), grid, grid.bounds());
    }
    guidance.limit = orientation.toFile(shape.limit);
    if (!shape.slice.empty()) guidance.slice = orientation.toFile(shape.slice);
    return guidance;
}

}  // namespace limn
