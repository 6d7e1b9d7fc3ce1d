#pragma once

#include "engine/core/learning/TrainerProtocol.h"
#include "engine/learn/training/TrainingJob.h"

namespace limn::learn {

/// Carries out the engine's order by the rules of engine/core/learning, until the model stops improving or the job's
/// `proceed` ends it. The job brings the recipe, the device, the labels, the cases and their source.
void learnInBackground(TrainingJob job, const StartTraining& order, const std::function<void(TrainerNews)>& tell,
                       const std::function<std::vector<TrainingCase>()>& takeSubmitted);

}  // namespace limn::learn
