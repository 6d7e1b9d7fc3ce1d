#pragma once

#include <span>
#include <string>

#include "engine/io/dicom/Pixels.h"

// The Real World Value Mapping, which takes stored values to a quantity such as Bq/ml. Of several quantities, the first
// is used.
namespace limn::io::dicom {

/// Whether the frame has a mapping that gives other values than this rescale.
[[nodiscard]] bool mapsOtherwise(const Frame& frame, double slope, double intercept);
/// These two for such a frame.
[[nodiscard]] std::string realWorldUnitsOf(File& file, const Frame& frame);
/// A stored value that is not mapped becomes NaN. Throws Error if the mapping is damaged.
void mapToRealWorld(File& file, const Frame& frame, const Pixels& pixels, std::span<float> values);

}  // namespace limn::io::dicom
