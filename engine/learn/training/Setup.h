#pragma once

#include "engine/learn/runtime/device/StageClock.h"
#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/TrainingJob.h"
#include "engine/learn/training/cache/CaseReader.h"

namespace limn::learn {

/// What a job starts with: planned, inherited or read from a checkpoint, as it asks.
[[nodiscard]] Model firstModel(const TrainingJob& job, CaseReader& reader, StageClock& clock);

}  // namespace limn::learn
