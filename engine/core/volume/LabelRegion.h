#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/volume/Label.h"

namespace limn {

/// Several labels under one name, as a whole tumour is.
struct LabelRegion {
    std::string name;
    std::vector<LabelValue> values;
};

/// A value is called after the smallest region that holds it. That region's smaller ones may take a part of it.
/// Throws Error, naming the file, if two clash. It stops once there are more than `mostLabels`.
[[nodiscard]] LabelScheme labelsOfRegions(std::vector<LabelRegion> regions, const std::filesystem::path& file);

}  // namespace limn
