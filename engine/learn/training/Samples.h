#pragma once

#include "engine/learn/Trainer.h"
#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/prompts/InteractionSampler.h"
#include "engine/learn/training/recipe/Recipe.h"

namespace limn::learn {

/// New patches as a step would get them, but with a click or a mask on nearly all, brought back to the host.
[[nodiscard]] std::vector<TrainingSample> drawSamples(PatchSource& source, const Model& model, Curriculum curriculum,
                                                      const TrainingJob& job, int count);

}  // namespace limn::learn
