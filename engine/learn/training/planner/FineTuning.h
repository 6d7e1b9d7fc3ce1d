#pragma once

#include <filesystem>
#include <functional>

#include "engine/learn/training/recipe/Recipe.h"

namespace limn::learn {

/// A model that another is fine-tuned from.
struct Parent {
    const Model& model;
    std::filesystem::path file;
    std::function<void(const std::string&)> warn;
};

/// Gives a model that was planned from its cases the plan and the inputs of its parent, as far as those make sense for
/// these cases. Throws Error, naming the parent, where they must.
void followParent(Model& model, const Parent& parent, const Recipe& recipe);

/// Copies what another model has learned into this one: layers of the same shape, and the inputs and outputs of the
/// labels that both know by name.
void inheritWeights(Model& child, const Model& from);

}  // namespace limn::learn
