#pragma once

#include "engine/learn/training/planner/Planner.h"

namespace limn::learn {

/// A card's budget for a CPU to try: the same levels and blocks, a sixth as wide, on smaller patches.
[[nodiscard]] inline Budget scaledBudget(int patchSide) {
    Budget budget = budgets().back();
    const double share = patchSide * patchSide * patchSide / budget.patchVoxels;
    budget.caseVoxels *= share;
    budget.patchVoxels *= share;
    for (Architecture::Level& level : budget.levels) level.width = (level.width / 6 + 7) / 8 * 8;
    return budget;
}

}  // namespace limn::learn
