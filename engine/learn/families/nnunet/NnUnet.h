#pragma once

#include "engine/learn/families/Family.h"

namespace limn::learn {

[[nodiscard]] RecipeTexts nnunetRecipes();  ///< CMake writes this.

/// nnU-Net v2, and TotalSegmentator and nnInteractive, which are built on it.
[[nodiscard]] Family nnUnetFamily();

}  // namespace limn::learn
