#include "engine/learn/families/limn/Limn.h"

#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/families/limn/exchange/TorchScript.h"
#include "engine/learn/families/limn/starter/Scene.h"

namespace limn::learn {
namespace {

Plan starterPlan() {
    return {.architecture = foldedArchitecture(2, 2, {{32, 1, 1}, {64, 2, 1}, {96, 2, 1}, {128, 2, 0}}),
            .patch = {48, 48, 48},
            .intensity = Intensity::Relative};
}

constexpr PatchGenerator scenes{
    .name = "scenes", .licence = "Apache-2.0", .plan = starterPlan, .patches = scenePatches};

std::optional<std::string> limnRecipeFor(const Plan& plan) {
    return plan.architecture.prompts == &limnPrompts ? std::optional("study") : std::nullopt;
}

}  // namespace

Family limnFamily() {
    return {
        .parts = {{{&foldedUnet}, {&limnPrompts}}, {&scenes}, limnRecipes()},
        .segmenterFor = [](const Model& model) { return model.info.classAgnostic() ? makeZoomingSegmenter : nullptr; },
        .recipeFor = limnRecipeFor,
#ifndef LIMN_WITHOUT_EXCHANGE
        .exportModel = exportTorchScript,
#endif
    };
}

}  // namespace limn::learn
