#include "engine/learn/Families.h"

#include <algorithm>
#include <format>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/segmenter/Ensemble.h"
#include "engine/learn/families/limn/Limn.h"
#include "engine/learn/families/monai/Monai.h"
#include "engine/learn/families/nnunet/NnUnet.h"
#include "engine/learn/runtime/inference/NetworkSegmenter.h"
#include "engine/learn/runtime/weights/Onnx.h"

namespace limn::learn {
namespace {

// The first gives the default network and prompts. The last takes whatever no other claims.
const std::vector<Family>& families() {
    static const std::vector<Family> all{
        limnFamily(),
        nnUnetFamily(),
        monaiFamily(),
    };
    return all;
}

/// The first answer that a family gives.
template <class Function, class... Arguments>
auto askFamilies(Function Family::* question, const Arguments&... arguments) {
    decltype((Family{}.*question)(arguments...)) answer{};
    for (const Family& family : families())
        if (!answer && family.*question != nullptr) answer = (family.*question)(arguments...);
    return answer;
}

}  // namespace

const RecipeParts& allParts() {
    static const RecipeParts parts = [] {
        RecipeParts all;
        const auto append = [](auto& to, const auto& more) { std::ranges::copy(more, std::inserter(to, to.end())); };
        for (const Family& family : families()) {
            append(all.networks, family.parts.networks);
            append(all.prompts, family.parts.prompts);
            append(all.classAgnosticPrompts, family.parts.classAgnosticPrompts);
            append(all.generators, family.parts.generators);
            append(all.builtIn, family.parts.builtIn);
        }
        return all;
    }();
    return parts;
}

Recipe recipeToContinue(const Model& model) {
    const bool own = !model.info.classAgnostic() && allParts().builtIn.contains(model.info.recipe);
    return builtInRecipe(own ? model.info.recipe : askFamilies(&Family::recipeFor, model.plan).value());
}

std::unique_ptr<Segmenter> makeSegmenter(Model model, const InferenceOptions& options) {
    if (!model.members.empty() && model.plan.pipeline.empty()) {
        std::vector<std::unique_ptr<Segmenter>> members;
        members.reserve(model.members.size());
        for (Model& member : model.members) members.push_back(makeSegmenter(std::move(member), options));
        return makeEnsemble(std::move(members), model.info);
    }
    const SegmenterMaker own = askFamilies(&Family::segmenterFor, model);
    return (own != nullptr ? own : makePlannedSegmenter)(std::move(model), options);
}

ImportedModel importModel(const std::filesystem::path& source, const ImportSettings& given,
                          const TextReader& readText) {
    return askFamilies(&Family::importModel, source, given, readText).value();
}

std::vector<FoundModel> findModels(const std::filesystem::path& folder, const TextReader& readText) {
    std::vector<FoundModel> found;
    for (const Family& family : families())
        if (family.findModels != nullptr)
            std::ranges::move(family.findModels(folder, readText), std::back_inserter(found));
    return found;
}

Export prepareExport(const Model& model, const std::filesystem::path& out) {
    const bool onnx = lowerCase(out.extension()) == ".onnx";
    if (!model.members.empty() && (onnx || model.members.front().plan.pipeline.empty()))
        throw Error(out, std::format("can hold one network, and this model has {}. Export a single fold.",
                                     model.members.size()));
    if (onnx)
        return {R"(It is ONNX, from "image" to "logits", with the model's description in its metadata.)",
                [&model, out] {
                    const Architecture& architecture = model.plan.architecture;
                    writeOnnx(out, architecture, stateDictOf(architecture, model.weights), dumpJson(describe(model)));
                }};
    for (const Family& family : families())
        if (family.exportModel != nullptr &&
            std::ranges::count(family.parts.networks, model.plan.architecture.network) > 0)
            return family.exportModel(model, out);
    throw Error(out, "cannot be written: this network has no format to be exported to.");
}

}  // namespace limn::learn
