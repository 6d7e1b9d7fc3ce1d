#pragma once

#include <array>
#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/core/volume/Label.h"
#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn {

/// What the planner needs to know of one labelled case. Axes are upright.
struct Fingerprint {
    std::array<double, 3> spacingMm{}, extentMm{};
    bool hasSpacing = true;
    int channels = 1;
    std::vector<InputChannel> inputs{};
    std::vector<float> labelledValues{};     ///< Of the first channel, the same number from each label.
    std::vector<double> pieceDiametersMm{};  ///< Of a ball as large as each separate piece; specks are left out.
};

[[nodiscard]] Fingerprint fingerprintOf(const Image& image, const LabelMap& truth, const LabelScheme& labels,
                                        int threads);

/// What most of the cases are like.
[[nodiscard]] std::vector<InputChannel> typicalInputsOf(const std::vector<Fingerprint>& cases);

/// What a device can learn from in minutes.
struct Budget {
    double caseVoxels = 0;   ///< Of a typical case at the planned spacing.
    double patchVoxels = 0;  ///< Of one patch of a step.
    std::vector<Architecture::Level> levels{};
};
[[nodiscard]] Budget budgetOf(const Device& device);

/// Chooses the spacing, the patch, the intensity rule and the levels for these cases. A recipe gives the rest.
[[nodiscard]] Plan planFor(const std::vector<Fingerprint>& cases, int labelCount, const Budget& budget);
/// In proportion to the patch's side, so that a click covers the same share of any large patch.
[[nodiscard]] int clickReachFor(Size3 patch);

}  // namespace limn::learn
