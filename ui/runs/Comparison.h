#pragma once

#include <memory>
#include <stop_token>

#include "render/case/Contrast.h"
#include "render/case/ShownCase.h"
#include "render/slice/SlicePlane.h"
#include "ui/state/WindowOptions.h"

namespace limn::ui {

struct ComparedCase {
    std::filesystem::path dataset;
    std::string id;
    std::filesystem::path model;
    std::filesystem::path prediction{};  ///< In place of what the model would make of it.
};

/// What a model makes of a case, and the truth.
struct Comparison {
    std::shared_ptr<const render::ShownCase> proposal, truth;
    LabelScheme labels;
    render::Contrast contrast;
    std::vector<std::optional<double>> dice{};  ///< For each label.
    std::array<int, 3> worstSlices{};           ///< For each Plane: where the most voxels differ.
};

/// Takes seconds: the model runs in a process of its own, which slows no click. Throws Error, also when it is stopped.
[[nodiscard]] Comparison compare(const WindowOptions& options, const ComparedCase& compared,
                                 const std::stop_token& stop);

}  // namespace limn::ui
