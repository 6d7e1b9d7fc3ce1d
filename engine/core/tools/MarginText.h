#pragma once

#include <string>

#include "engine/core/volume/Image.h"

namespace limn {

/// What a margin comes to in whole voxels: "2.34 mm left–right, 2.34 mm front–back, 0 mm head–foot".
[[nodiscard]] std::string describeMargin(double mm, const Image& image);

}  // namespace limn
