#pragma once

#include <cstdint>

#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/TrainingJob.h"
#include "engine/learn/training/cache/CaseCache.h"
#include "engine/learn/training/recipe/Recipe.h"

// How a device's memory is divided between a training's steps and its cases.
namespace limn::learn {

struct StepCost {
    std::uint64_t bytes = 0;  ///< The most that it holds, with the weights and the optimiser.
    double seconds = 0;       ///< Of the quickest that was timed.
};
/// By trial steps on a blank case.
[[nodiscard]] StepCost measureStep(const Model& model, const Recipe& recipe, const Device& device, int timedSteps = 0);

/// What is left of a device's free memory once steps and clicks have theirs.
[[nodiscard]] std::uint64_t roomForCases(const Device& device, std::uint64_t freeBytes, std::uint64_t stepBytes);

/// Shrinks the batch and then the patch, as far as the job's memoryRetries ask and until a step fits on the device.
/// Returns the step's bytes, or 0 if the job's settings leave no need to know.
[[nodiscard]] std::uint64_t fitStep(const TrainingJob& job, Model& model, Recipe& recipe);

/// What the job's settings say, and what they leave open, measured.
[[nodiscard]] CacheRoom planCache(const TrainingJob& job, std::uint64_t stepBytes);

}  // namespace limn::learn
