#pragma once

#include <optional>
#include <string>

#include "engine/core/volume/Image.h"

// Body-weight SUV: a voxel's activity, over the dose that is left at the same time for each gram of the patient.
namespace limn {

/// Why these figures give no SUV, as a clause: what is missing, or cannot be true. Empty if they do.
[[nodiscard]] std::string obstacleToSuv(const Injection& injection);
/// From Bq/ml. There must be no obstacle.
[[nodiscard]] double suvFactorOf(const Injection& injection);

/// What the user has said of a PET. Each figure takes the place of the header's.
struct SuvEntry {
    Injection injection{};
    bool isSuvAlready = false;  ///< For a file that names no units.
    bool operator==(const SuvEntry&) const = default;
};

/// Throws Error if the image is no activity, or the figures still give no SUV.
[[nodiscard]] Image inSuv(Image image, const SuvEntry& entry);

[[nodiscard]] inline bool isPet(const Image& image) { return image.modality == "PT" || !image.units.empty(); }

}  // namespace limn
