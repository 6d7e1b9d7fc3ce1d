#pragma once

#include "engine/learn/families/Family.h"
#include "engine/learn/runtime/model/ModelFile.h"

// The one place that knows which families of models there are.
namespace limn::learn {

/// Of all the families together.
[[nodiscard]] const RecipeParts& allParts();

[[nodiscard]] inline Model readModel(const std::filesystem::path& file) { return readModel(file, allParts()); }
[[nodiscard]] inline Model readModelWithoutWeights(const std::filesystem::path& file) {
    return readModelWithoutWeights(file, allParts());
}
[[nodiscard]] inline ModelInfo readModelInfo(const std::filesystem::path& file) {
    return readModelWithoutWeights(file).info;
}
[[nodiscard]] inline Recipe builtInRecipe(const std::string& name) { return builtInRecipe(name, allParts()); }
/// The built-in recipe that suits a model or a checkpoint.
[[nodiscard]] Recipe recipeToContinue(const Model& model);

[[nodiscard]] std::unique_ptr<Segmenter> makeSegmenter(Model model, const InferenceOptions& options);

/// Makes a model of another tool's file or folder. What is `given` overrides what that says of itself.
[[nodiscard]] ImportedModel importModel(const std::filesystem::path& source, const ImportSettings& given,
                                        const TextReader& readText);
/// Other tools' models in and below a folder or, with an empty path, in their usual folders.
[[nodiscard]] std::vector<FoundModel> findModels(const std::filesystem::path& folder, const TextReader& readText);
/// Throws Error, and has written nothing, unless the name suits a format of the model's family.
[[nodiscard]] Export prepareExport(const Model& model, const std::filesystem::path& out);

}  // namespace limn::learn
