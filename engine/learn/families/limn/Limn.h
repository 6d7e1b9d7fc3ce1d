#pragma once

#include "engine/learn/families/Family.h"

namespace limn::learn {

/// Limn's own network and prompts, and the starter model, which learns from simulated scans and users.
[[nodiscard]] Family limnFamily();
[[nodiscard]] RecipeTexts limnRecipes();  ///< CMake writes this.

}  // namespace limn::learn
