#pragma once

#include <memory>
#include <string>

#include "engine/core/volume/Image.h"

namespace limn {

/// A case's second image. Figures come from its own voxels, since interpolation would lower a lesion's maximum.
struct FusedImage {
    std::string name;
    std::shared_ptr<const Image> own;
    std::shared_ptr<const Image> resampled;  ///< On the case's grid. Where `own` does not reach, it holds its `min`.
};

/// The voxels of `onto` whose centres lie in these voxels of `from`.
[[nodiscard]] Spans centresInside(const Spans& voxels, const Grid& from, const Grid& onto);

}  // namespace limn
