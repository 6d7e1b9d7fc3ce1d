#pragma once

#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/TrainingJob.h"

namespace limn::learn {

/// Gives a model that was planned from the job's cases the plan and the inputs of the parent that it is to be
/// fine-tuned from, as far as those make sense for these cases. Throws Error, naming the parent, where they must.
void followParent(Model& model, const Model& parent, const TrainingJob& job);

}  // namespace limn::learn
