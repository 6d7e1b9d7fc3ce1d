#pragma once

#include <string>

#include "engine/core/volume/Image.h"
#include "engine/core/volume/Label.h"

namespace limn::app {

/// A PNG of the axial, the coronal and the sagittal slice in which these labels differ most, as a radiologist views
/// them. The truth is outlined in green, and the mask in red. Where they coincide, that gives yellow.
[[nodiscard]] std::string pictureOf(const Image& image, const LabelMap& truth, const LabelMap& mask,
                                    const LabelScheme& labels);

}  // namespace limn::app
