#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/training/Anatomy.h"
#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/inference/WindowSettings.h"
#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/augmentation/Augmentation.h"
#include "engine/learn/training/recipe/SampleStream.h"

namespace limn::learn {

/// The clicks and masks that a model learns from, if its prompts show a mask.
struct Curriculum {
    // How a new patch starts. These shares add up to at most 1; the rest start with clicks on an empty mask.
    float automatic = 0;  ///< No mask and no click.
    float damaged = 0;    ///< A damaged truth, and a click on the damage.
    float rough = 0;      ///< A slightly wrong outline and no click, as when a coarser answer is refined.

    // Chances.
    float slipped = 0;    ///< That a damaged outline is a little off everywhere, and not only at its blots.
    float gross = 0;      ///< That a blot dwarfs the structure.
    float continued = 0;  ///< That a patch comes back, with its prediction as the mask and further clicks.
    float forgotten = 0;  ///< That it then comes with its clicks alone.
};

enum class Method : std::uint8_t { Muon, Adam, Novograd };

struct Rates {
    float muon = 0;    ///< For the hidden convolutions, if that is the method.
    float others = 0;  ///< For all other weights.
    float decay = 0;
};

enum class RateSchedule : std::uint8_t { Trapezoid, Cosine, Constant };

/// How a recipe's regions follow from a dataset's labels.
struct RegionScheme {
    struct Part {
        std::string name;
        std::vector<std::string> words;  ///< A label is the first part that has one of its name's words.
    };
    struct Union {
        std::string name;
        std::vector<std::string> parts;
    };
    std::vector<Part> parts{};
    std::vector<Union> regions{};
};

struct Recipe;

/// A family's way to learn a class-agnostic model from samples that it makes itself, with or without anatomies.
struct SampleGenerator {
    std::string_view name;     ///< In recipes.
    std::string_view licence;  ///< Of a model that has learned from nothing else.
    Plan (*plan)();
    std::unique_ptr<SampleStream> (*samples)(const Plan&, const Recipe&, std::vector<Anatomy>, int threads,
                                             std::uint64_t seed);
};

/// A kind of training, as a family's file or a user's copy describes it. docs/researchers/recipes.md has the keys.
struct Recipe {
    std::string name{};
    const SampleGenerator* generator = nullptr;  ///< Null if it learns from a dataset.
    std::map<std::string, float> shares{};       ///< How often a generator draws on each collection.
    std::string licence{};                       ///< Of the model, in place of its generator's or its parent's.

    // A new model. One that is fine-tuned keeps its own. What is not set is planned from the cases.
    const NetworkType* network = nullptr;
    const PromptEncoding* prompts = nullptr;
    bool namesNetwork = false, namesPrompts = false;  ///< Whether its file gives those two.
    std::optional<Triple> patch{};
    bool resizes = false;
    std::optional<std::array<double, 3>> spacingMm{};
    std::optional<Intensity> intensity{};
    std::array<float, 2> window{-175, 250};
    RegionScheme regions{};

    int batch = 2;
    std::optional<int> gpuBatch{};
    Method method = Method::Muon;
    Rates rates{};          ///< At their peak.
    int ratesForSteps = 0;  ///< If any, a training of fewer steps raises the rates in proportion.
    RateSchedule schedule = RateSchedule::Trapezoid;
    Curriculum curriculum{};
    float clickEmphasis = 0;      ///< See LossTerms.
    float inStepClickChance = 0;  ///< That a step has clicks, if the prompts come with InStepClicks.
    std::optional<PlainAugmentation> augmentation{};
    float averageSteps = 1;  ///< The saved weights are a running average over about this many steps.
    int epochs = 50;
    int epochSteps = 80;         ///< At least; more if the cases need more to be seen once each.
    int validationInterval = 0;  ///< In epochs. With none, validation is kept to a share of the time.
    WindowSettings windows{};    ///< For validation.
    bool keepsBest = false;
    bool emptyLabelsAreAbsent = false;

    /// Scales the other rate along, and keeps them whatever the training's length.
    void setRate(float rate);
    /// With that device's batch.
    [[nodiscard]] Recipe on(const Device& device) const;
};

/// Throws Error, saying which part is missing, unless the labels have them all.
[[nodiscard]] std::vector<ClassRegion> regionsOf(const RegionScheme& scheme, const LabelScheme& labels);
/// A model keeps its network and preprocessing. Throws Error, naming its file and the key, if the recipe asks for
/// others. What it has in common with `usual`, the recipe that suits that model, is not asked for.
void requireFit(const Recipe& recipe, const Recipe& usual, const Model& parent, const std::filesystem::path& file);
/// The nearest that the network can take.
[[nodiscard]] Size3 fittedPatch(Triple wanted, const Architecture& architecture);
/// Gives a plan the rest of what the recipe fixes: see PlanLimits.
void applyRecipe(const Recipe& recipe, const LabelScheme& labels, Plan& plan);

}  // namespace limn::learn
