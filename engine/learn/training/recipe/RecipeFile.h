#pragma once

#include <map>

#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/recipe/Recipe.h"

namespace limn::learn {

/// The texts of recipe files, by name.
using RecipeTexts = std::map<std::string, std::string_view>;

/// What families offer to a training.
struct RecipeParts : ModelParts {
    std::vector<const SampleGenerator*> generators{};
    RecipeTexts builtIn{};
};

/// Throws Error, naming the file and the key.
[[nodiscard]] Recipe parseRecipe(std::string_view text, const std::filesystem::path& file, const RecipeParts& parts);
[[nodiscard]] inline Recipe builtInRecipe(const std::string& name, const RecipeParts& parts) {
    return parseRecipe(parts.builtIn.at(name), name, parts);
}

}  // namespace limn::learn
