#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "engine/core/segmenter/FoundModel.h"
#include "engine/learn/runtime/inference/NetworkSegmenter.h"
#include "engine/learn/training/recipe/RecipeFile.h"

namespace limn::learn {

/// What the user says of another tool's weights. Axes run right, anterior and superior.
struct ImportSettings {
    LabelScheme labels{};  ///< In the network's order. The background, if it is listed, has the value 0.
    const PromptEncoding* prompts = nullptr;
    std::optional<Intensity> intensity{};
    std::optional<std::array<float, 2>> window{};  ///< Its ends in the scan's units.
    std::optional<std::array<double, 3>> spacingMm{};
    std::optional<Triple> patch{};
    std::optional<bool> resizes{};
    std::vector<Triple> strides{};
    std::string licence{};
    std::string task{};        ///< Which of a folder's models, as FoundModel names it.
    std::vector<int> folds{};  ///< By default, all that are trained.
    std::string storedAs{};    ///< Where the axes of the training's files ran, as in "RAS".
    bool postprocesses = true;
};

using TextReader = std::function<std::string(const std::filesystem::path&)>;

struct ImportNote {
    std::string assumed;
    std::string options{};  ///< A sentence on how the command line changes that.
};
using ImportNotes = std::vector<ImportNote>;

struct ImportedModel {
    Model model{};
    ImportNotes notes{};
};

struct Export {
    std::string usage;            ///< How to use the file.
    std::function<void()> write;  ///< The model must outlive it.
    bool isFolder = false;
};

using SegmenterMaker = std::unique_ptr<Segmenter> (*)(Model, const InferenceOptions&);

/// All that the rest of the program knows of a family of models. A function that it has no use for is null. Those that
/// can return nothing do so for what is not the family's own, and the next family is then asked.
struct Family {
    RecipeParts parts;
    /// For a model that needs more than sliding windows at its own spacing.
    SegmenterMaker (*segmenterFor)(const Model&) = nullptr;
    /// The built-in recipe with which a model is trained further.
    std::optional<std::string> (*recipeFor)(const Plan&) = nullptr;
    /// Throws Error, naming the file and the cause.
    std::optional<ImportedModel> (*importModel)(const std::filesystem::path&, const ImportSettings&,
                                                const TextReader&) = nullptr;
    /// Those in and below a folder or, with an empty path, in its tools' usual folders.
    std::vector<FoundModel> (*findModels)(const std::filesystem::path&, const TextReader&) = nullptr;
    /// For a model of one of its networks. Throws Error unless the name's ending is that of a format that it writes.
    Export (*exportModel)(const Model&, const std::filesystem::path& out) = nullptr;
};

}  // namespace limn::learn
