#pragma once

#include <string>

#include "engine/core/measure/LabelMeasures.h"
#include "engine/core/volume/Image.h"

namespace limn {

/// `box` must hold all the label's voxels, and at least one. Throws Error if the image has no such channel.
[[nodiscard]] LabelMeasures measure(const Image& image, int channel, const LabelMap& mask, LabelValue label,
                                    const Box& box);
/// Sentences on what the figures leave out. Empty if they are complete.
[[nodiscard]] std::string caveatOf(const LabelMeasures& measures);

}  // namespace limn
