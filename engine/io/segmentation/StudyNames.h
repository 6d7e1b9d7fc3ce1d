#pragma once

#include <filesystem>

#include "engine/core/volume/Label.h"

namespace limn::io {

/// The names in a submitted label file, as the study around it has them today: a label that was renamed since has its
/// new name, and one that was removed is "label N". Any other name, and the names of any other file, stay.
[[nodiscard]] LabelScheme namesInStudy(const std::filesystem::path& label, LabelScheme names);
/// The labels of the study that the file was submitted in. Empty if it lies in none.
[[nodiscard]] LabelScheme labelsOfStudyAround(const std::filesystem::path& label);

}  // namespace limn::io
