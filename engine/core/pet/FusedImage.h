#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "engine/core/volume/Image.h"

namespace limn {

/// What says where a second image lies. The values are part of the study's format.
enum class Alignment : std::uint8_t {
    Coordinates,  ///< Its own, with no word on their frame of reference.
    SameFrame,
    None,  ///< It is in another frame of reference, and is not registered.
    Rigid,
    Affine,
    Deformable,
    ByHand,
    FromFile
};

/// A case's second image. Figures come from its own voxels, since interpolation would lower a lesion's maximum.
struct FusedImage {
    std::string name;
    std::shared_ptr<const Image> own;
    std::shared_ptr<const Image> resampled;  ///< On the case's grid. Where `own` does not reach, it holds its `min`.
    Alignment alignment = Alignment::Coordinates;
    std::filesystem::path file{};
};

/// The voxels of `onto` whose centres lie in these voxels of `from`.
[[nodiscard]] Spans centresInside(const Spans& voxels, const Grid& from, const Grid& onto);

}  // namespace limn
