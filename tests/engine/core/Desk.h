#pragma once

#include "engine/core/edit/Brush.h"
#include "engine/core/edit/PromptRemoval.h"
#include "engine/core/edit/Replacement.h"
#include "engine/core/segmenter/ClickRules.h"
#include "engine/core/tools/HandTools.h"
#include "tests/engine/core/Scenes.h"

// A draft with its labels and a stand-in model, to try the tools on.
namespace limn::test {

inline const Grid uneven{.size = {41, 14, 9}, .spacingMm = {0.8, 1.1, 2.5}};
inline const Grid cubic{.size = {40, 40, 10}};

struct Desk {
    explicit Desk(const LabelMap& base) : image{.grid = base.grid}, draft(base) {}

    std::size_t commit(const Plan& plan) {
        draft.push(plan.edit);
        return changedVoxels(plan.edit.runs);
    }
    std::size_t prompt(PromptKind kind, LabelValue label, bool include, const Voxels& points) {
        return commit(answerTo({kind, label, include, points}));
    }
    Plan answerTo(const Prompt& drawn) { return planPrompt(draft, labels, drawn, *model.prepare(image, {}), rule); }
    Plan proposal() { return planProposal(draft, labels, proposalOf(model, image), model.about.labels, rule); }
    std::size_t click(LabelValue label, bool include, VoxelIndex at) {
        return prompt(PromptKind::Click, label, include, {at});
    }
    std::size_t use(const HandTool auto& tool) { return commit(tool.plan({draft, image, labels, rule})); }
    std::size_t paint(Change change, const Brush& brush, const Voxels& path) {
        return use(Paint{findLabel(labels, change.label)->name, path, brush.radiusMm, !change.include, brush.discAxis});
    }
    void moveTo(std::size_t position) {
        while (draft.position() != position) draft.stepTowards(position);
    }
    [[nodiscard]] LabelValue at(VoxelIndex voxel) const { return draft.mask().at(voxel); }

    Image image;
    LabelScheme labels{{.name = "a", .value = 1}, {.name = "b", .value = 2}, {.name = "c", .value = 3}};
    OverwriteRule rule;
    StubModel model;
    Draft draft;
};

inline Voxels randomPoints(Chance& chance, PromptKind kind, const Grid& grid) {
    if (kind == PromptKind::Click) return {chance.voxel(grid)};
    Voxels points{chance.voxel(grid), chance.voxel(grid)};
    if (kind == PromptKind::Box && chance.below(2) == 0) return points;
    if (kind != PromptKind::Box) points.insert(points.end(), {chance.voxel(grid), chance.voxel(grid)});
    if (kind == PromptKind::Scribble) return points;
    const int normal = chance.below(3);
    for (int axis = 0; axis < 3; ++axis) points[1][axis] = (points[0][axis] + 3) % grid.size[axis];
    for (VoxelIndex& point : points) point[normal] = points[0][normal];
    return points;
}

/// Blobs or speckle anywhere, over a box that hangs out of the volume.
inline Region hostileAdvice(Chance& chance, const Grid& grid) {
    const LabelMap blobs = chance.blobs(grid, chance.below(12), 1);
    const int oneSpeckIn = 3 + chance.below(20);
    Region region(grid.bounds().grown({2, chance.below(4) - 2, 1}));
    for (const VoxelIndex voxel : voxelsOf(region.box))
        if (!grid.contains(voxel) || blobs.at(voxel) != 0 || chance.below(oneSpeckIn) == 0)
            region.inside[region.box.offsetOf(voxel)] = 1;
    return region;
}

inline Box slowBox(const LabelMap& mask, LabelValue label) {
    Box box;
    for (const VoxelIndex voxel : voxelsOf(mask.grid.bounds()))
        if (mask.at(voxel) == label) box = box.united(Box::around(voxel));
    return box;
}

}  // namespace limn::test
