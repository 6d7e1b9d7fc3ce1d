#pragma once

#include "engine/core/volume/Image.h"

namespace limn::io::registration {

/// The constant that surrounds a scan's field of view once it has been resampled. It looks like air, and its edges
/// would be matched with skin. None if the constant is the only air there is, as in a masked scan or a phantom.
[[nodiscard]] Spans paddingOf(const Image& image);

}  // namespace limn::io::registration
