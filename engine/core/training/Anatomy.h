#pragma once

#include <optional>
#include <string>

#include "engine/core/volume/Image.h"
#include "engine/core/volume/Label.h"

namespace limn {

/// A label map that the starter model learns from, with its scan if it has one.
struct Anatomy {
    std::string collection;  ///< The name of its folder.
    std::string name;
    LabelMap labels;
    LabelScheme names{};          ///< Of as many of its values as have one.
    std::optional<Image> scan{};  ///< On the labels' grid.
};

}  // namespace limn
