#pragma once

#include "engine/learn/training/recipe/RecipeFile.h"

namespace limn::learn {

[[nodiscard]] RecipeTexts monaiRecipes();  ///< CMake writes this.
[[nodiscard]] RecipeParts monaiParts();
/// It has one for any model.
[[nodiscard]] std::optional<std::string> monaiRecipeFor(const Plan& plan);

}  // namespace limn::learn
