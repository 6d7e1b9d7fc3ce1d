#pragma once

#include <memory>
#include <stop_token>

#include "engine/core/runs/RunInfo.h"
#include "render/case/Contrast.h"
#include "render/case/ShownCase.h"
#include "render/slice/SlicePlane.h"
#include "ui/state/WindowOptions.h"

namespace limn::ui {

/// What a run's model makes of a case, and the truth.
struct Comparison {
    std::shared_ptr<const render::ShownCase> proposal, truth;
    LabelScheme labels;
    render::Contrast contrast;
    std::vector<std::optional<double>> dice{};  ///< For each label.
    std::array<int, 3> worstSlices{};           ///< For each Plane: where the most voxels differ.
};

/// Takes seconds: the model runs in a process of its own, which slows no click. Throws Error, also when it is stopped.
[[nodiscard]] Comparison compare(const WindowOptions& options, const RunInfo& run, const std::string& caseId,
                                 const std::stop_token& stop);

}  // namespace limn::ui
