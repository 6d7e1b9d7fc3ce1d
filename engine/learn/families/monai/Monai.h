#pragma once

#include "engine/learn/families/monai/deepedit/DeepEdit.h"
#include "engine/learn/families/monai/exchange/Exchange.h"
#include "engine/learn/families/monai/recipes/Recipes.h"

namespace limn::learn {

/// MONAI's DynUNet, SegResNet and UNet, and DeepEdit.
[[nodiscard]] inline Family monaiFamily() {
    return {
        .parts = monaiParts(),
        .segmenterFor = [](const Model& model) { return model.plan.resized ? makeResizingSegmenter : nullptr; },
        .recipeFor = monaiRecipeFor,
#ifndef LIMN_WITHOUT_EXCHANGE
        .importModel = importFromMonai,
        .exportModel = exportForMonai,
#endif
    };
}

}  // namespace limn::learn
