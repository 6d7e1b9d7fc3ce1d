#include "engine/learn/families/nnunet/NnUnet.h"

#include "engine/learn/families/nnunet/automatic/AutomaticSegmenter.h"
#include "engine/learn/families/nnunet/exchange/Exchange.h"
#include "engine/learn/families/nnunet/interactive/InteractiveSegmenter.h"
#include "engine/learn/families/nnunet/networks/Networks.h"

namespace limn::learn {

Family nnUnetFamily() {
    return {
        .parts = {nnunet::modelParts(), {}, nnunetRecipes()},
        .segmenterFor = [](const Model& model) -> SegmenterMaker {
            if (model.plan.pipeline.empty()) return nullptr;
            return model.info.classAgnostic() ? nnunet::makeInteractiveSegmenter : nnunet::makeAutomaticSegmenter;
        },
        .recipeFor = [](const Plan& plan) -> std::optional<std::string> {
            if (plan.architecture.prompts == &nnunet::interactivePrompts) return "nninteractive";
            return plan.architecture.prompts == &nnunet::withoutPrompts ? std::optional("nnunet") : std::nullopt;
        },
#ifndef LIMN_WITHOUT_EXCHANGE
        .importModel = nnunet::importModel,
        .findModels = nnunet::findModels,
        .exportModel = nnunet::exportFolder,
#endif
    };
}

}  // namespace limn::learn
