#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/core/volume/Label.h"

// The structure names of AAPM TG-263, with SNOMED CT codes as DICOM lists them, and sets of labels to start from.
namespace limn {

/// Each with its codes and its ROI type, and whether it usually overlaps. They have no values.
[[nodiscard]] const LabelScheme& standardLabels();

/// A radiotherapy target or the body's outline, by its ROI type or its name. Those lie on other structures.
[[nodiscard]] bool isTarget(const Label& label);

struct LabelTemplate {
    std::string_view name;
    std::vector<std::string_view> labels;  ///< Standard ones, or else lesions and their parts.
};
[[nodiscard]] std::span<const LabelTemplate> labelTemplates();
/// Without values, and grouped under the template's name. Throws Error if there is no such template.
[[nodiscard]] LabelScheme labelsOfTemplate(std::string_view name);

}  // namespace limn
