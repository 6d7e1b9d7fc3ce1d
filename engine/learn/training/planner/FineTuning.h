#pragma once

#include <filesystem>
#include <functional>

#include "engine/learn/training/planner/Planner.h"
#include "engine/learn/training/recipe/Recipe.h"

namespace limn::learn {

/// A model that another is fine-tuned from.
struct Parent {
    const Model& model;
    std::filesystem::path file;
    std::function<void(const std::string&)> warn;
    bool replans = false;  ///< Whether the new plan replaces its own, where the two differ much.
};

/// The model itself or, if it has members, the first of those that know the most of these labels.
[[nodiscard]] Model networkToFineTune(Model model, const LabelScheme& labels, const std::filesystem::path& file,
                                      const std::function<void(const std::string&)>& warn);

/// Whether the planner chose its preprocessing, and would choose for the same network now.
[[nodiscard]] bool canBeReplanned(const Model& parent, const Recipe& recipe);
[[nodiscard]] bool gainsLabels(const LabelScheme& ofParent, const LabelScheme& labels);
/// The largest whose network is no larger than the plan's, or the smallest.
[[nodiscard]] Budget budgetNearest(const Plan& plan);

/// Gives a model that was planned from its cases the plan and the inputs of its parent, as far as those make sense for
/// these cases. Throws Error, naming the parent, where they must.
void followParent(Model& model, const Parent& parent, const Recipe& recipe);

/// Copies what another model has learned into this one: the layers of the same name, and the inputs and outputs of the
/// labels that both know by name. Further channels and blocks start without effect.
void inheritWeights(Model& child, const Model& from);

}  // namespace limn::learn
