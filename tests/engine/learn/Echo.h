#pragma once

#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/runtime/model/Model.h"
#include "tests/engine/core/Scenes.h"

// Scans that are their own truth, and a network that segments them.
namespace limn::learn {

inline const LabelScheme lesion{{"lesion", 7}};

inline void addBall(LabelMap& mask, VoxelIndex centre, double radiusMm) {
    for (const VoxelIndex voxel :
         test::voxelsOf(Box::around(centre).grown({20, 20, 20}).intersected(mask.grid.bounds())))
        if (test::squaredMm(voxel, centre, mask.grid) <= radiusMm * radiusMm) mask.at(voxel) = 7;
}

inline Image imageOf(const LabelMap& mask) {
    return {.grid = mask.grid, .voxels = {mask.voxels.begin(), mask.voxels.end()}, .max = 7};
}

/// A real network whose logit for the lesion is its input: about 6 in the lesion, and -6 outside.
inline Model echoModel(const std::array<double, 3>& spacingMm) {
    Model model{{.labels = lesion},
                {foldedArchitecture(1, 2, {{8, 0, 0}}), {24, 24, 16}, spacingMm, Intensity::Fixed, 3.5F, 7},
                {}};
    model.weights.resize(model.plan.architecture.parameterCount());
    const Layer shortcut = model.plan.architecture.layers().back();
    for (int corner = 0; corner < 8; ++corner)
        model.weights[shortcut.weightAt + (8 + corner) * shortcut.in + corner] = 12;
    return model;
}

}  // namespace limn::learn
