#include "engine/learn/families/limn/Limn.h"

#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/families/limn/exchange/TorchScript.h"
#include "engine/learn/families/limn/simulation/Episodes.h"
#include "engine/learn/families/limn/starter/StarterSegmenter.h"

namespace limn::learn {
namespace {

Plan starterPlan() {
    return {.architecture = {2, 2, {{32, 1, 1}, {64, 2, 1}, {96, 2, 1}, {128, 2, 0}}, &foldedUnet, &starterPrompts},
            .patch = {48, 48, 48},
            .intensity = Intensity::Relative};
}

constexpr SampleGenerator scenes{
    .name = "scenes", .licence = "Apache-2.0", .plan = starterPlan, .samples = simulatedEpisodes};

std::optional<std::string> limnRecipeFor(const Plan& plan) {
    const PromptEncoding* prompts = plan.architecture.prompts;
    return prompts == &evidencePrompts || prompts->encode == limnPrompts.encode ? std::optional("study") : std::nullopt;
}

}  // namespace

Family limnFamily() {
    return {
        .parts = {{{&foldedUnet}, {&limnPrompts, &evidencePrompts}, {&limnPrompts, &starterPrompts}},
                  {&scenes},
                  limnRecipes()},
        .segmenterFor =
            [](const Model& model) {
                return model.info.classAgnostic() && !model.learnsAnyLabel() ? makeStarterSegmenter : nullptr;
            },
        .recipeFor = limnRecipeFor,
#ifndef LIMN_WITHOUT_EXCHANGE
        .exportModel = exportTorchScript,
#endif
    };
}

}  // namespace limn::learn
