#pragma once

#include <filesystem>

#include "app/cli/CommandSpec.h"
#include "engine/core/training/StallMonitor.h"
#include "engine/learn/training/ResourceShare.h"
#include "engine/learn/training/TrainingJob.h"

namespace limn::app {

/// Takes a device as the options ask. Throws as `chooseDevice` does.
[[nodiscard]] learn::ResourceShare shareMachine(const ComputeOptions& options, bool repeatable = false);

/// What every training starts from. The monitor hears of each stage before the watchers do, and must outlive the job.
[[nodiscard]] learn::TrainingJob makeJob(const learn::Device& device, StallMonitor& monitor,
                                         learn::Watchers watchers = {});

/// Tells the job its labels, by whose names each case's label file is then read.
void setLabels(learn::TrainingJob& job, const LabelScheme& labels, const std::vector<std::string>& channelNames);

/// A model is a safetensors file. Throws Error if this name for one promises another format.
void requireModelName(const std::filesystem::path& file);

}  // namespace limn::app
