#pragma once

#include "engine/core/learning/TrainerProtocol.h"
#include "engine/core/segmenter/Models.h"
#include "engine/learn/training/TrainingJob.h"

namespace limn::learn {

struct BackgroundLinks {
    std::function<void(TrainerNews)> tell;
    std::function<std::vector<TrainingCase>()> takeSubmitted;  ///< Since the last call.
    Models::Loader loadModel;                                  ///< To score versions with.
};

/// Publishes versions of a study's model until it stops improving, or the job's `proceed` ends it. The plan is made
/// anew whenever the training cases have grown by half, or gained a label.
void learnInBackground(TrainingJob job, const StartTraining& order, const BackgroundLinks& links);

}  // namespace limn::learn
