#pragma once

#include "engine/core/training/StallMonitor.h"
#include "engine/learn/Trainer.h"

namespace limn::app {

/// What every training starts from: where its cases come from, and who watches it. The pulse must outlive the job.
[[nodiscard]] learn::TrainingJob makeJob(const learn::Device& device, StallMonitor& pulse);

/// Tells the job its labels, by whose names each case's label file is then read.
void setLabels(learn::TrainingJob& job, const LabelScheme& labels, const std::vector<std::string>& channelNames);

}  // namespace limn::app
