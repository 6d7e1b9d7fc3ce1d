#pragma once

#include <stop_token>

#include "engine/core/Progress.h"
#include "engine/core/registration/Registration.h"
#include "engine/core/volume/Image.h"

namespace limn::io::registration {

/// The smooth field that best adds to an affine between two equalised scans. It covers the box in which they overlap.
[[nodiscard]] DisplacementField deform(const Image& fixed, const Image& moving, const Affine& affine,
                                       const Progress& progress, const std::stop_token& stop);

}  // namespace limn::io::registration
