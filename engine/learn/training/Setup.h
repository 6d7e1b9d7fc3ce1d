#pragma once

#include "engine/learn/runtime/device/StageClock.h"
#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/TrainingJob.h"
#include "engine/learn/training/cache/CaseReader.h"

namespace limn::learn {

/// What a job starts with: planned, inherited or read from a checkpoint, as it asks.
[[nodiscard]] Model firstModel(const TrainingJob& job, CaseReader& reader, StageClock& clock);

/// The weights of another model of the same plan, with its labels matched to this one's by name.
[[nodiscard]] std::vector<float> weightsLike(const Model& model, const Model& other);

}  // namespace limn::learn
