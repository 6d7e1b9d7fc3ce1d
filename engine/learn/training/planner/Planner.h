#pragma once

#include <array>
#include <optional>
#include <vector>

#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/planner/Fingerprint.h"

namespace limn::learn {

/// What most of the cases are like.
[[nodiscard]] std::vector<InputChannel> typicalInputsOf(const std::vector<Fingerprint>& cases);

/// How much a model may cost.
struct Budget {
    double caseVoxels = 0;   ///< Of a typical case, at the spacing at which all of it is seen.
    double patchVoxels = 0;  ///< Of one patch of a step.
    std::vector<Architecture::Level> levels{};
};
/// From what a laptop learns in a minute to what keeps a large card busy.
[[nodiscard]] const std::vector<Budget>& budgets();

/// What the planner is not free to choose.
struct PlanLimits {
    std::optional<std::array<double, 3>> spacingMm{};
    std::optional<Triple> patch{};
    bool refines = true;
};

/// Chooses the spacings, the patch, the intensity rule and the levels for these cases. A recipe gives the rest.
[[nodiscard]] Plan planFor(const std::vector<Fingerprint>& cases, const LabelScheme& labels, const Budget& budget,
                           const PlanLimits& limits = {});
/// Its network, patch and spacings, as part of a sentence.
[[nodiscard]] std::string describePlan(const Model& model);
/// In proportion to the patch's side, so that a click covers the same share of any large patch.
[[nodiscard]] int clickReachFor(Size3 patch);
/// The side of a cube of the same volume.
[[nodiscard]] double evenMm(const std::array<double, 3>& spacingMm);

}  // namespace limn::learn
