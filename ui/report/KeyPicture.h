#pragma once

#include <QImage>

#include "engine/core/measure/CaseReport.h"

// A report's pictures. They need no window.
namespace limn::ui {

/// With the case's labels and rulers, and these `axes`.
[[nodiscard]] QImage pictureOf(const KeyImage& key, const CaseReport& report, const std::vector<Ruler>& axes = {});
/// From the front. Null if the case has no PET.
[[nodiscard]] QImage mipPictureOf(const CaseReport& report);

[[nodiscard]] VoxelIndex middleOf(const LabelMeasures& lesion);

}  // namespace limn::ui
