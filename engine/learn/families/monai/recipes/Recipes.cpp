#include "engine/learn/families/monai/recipes/Recipes.h"

#include "engine/learn/families/monai/deepedit/DeepEdit.h"
#include "engine/learn/families/monai/networks/Networks.h"

namespace limn::learn {

RecipeParts monaiParts() { return {{{&dynUnet, &segResNet, &unet}, {&deepEditPrompts}}, {}, monaiRecipes()}; }

std::optional<std::string> monaiRecipeFor(const Plan& plan) {
    if (plan.architecture.prompts == &deepEditPrompts) return "deepedit";
    const bool tumour = std::ranges::is_permutation(plan.regions, builtInRecipe("brats", monaiParts()).regions.regions,
                                                    {}, &ClassRegion::name, &RegionScheme::Union::name);
    return tumour ? "brats" : "finetune";
}

}  // namespace limn::learn
