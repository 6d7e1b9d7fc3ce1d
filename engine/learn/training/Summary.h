#pragma once

#include <string>

#include "engine/core/training/Training.h"
#include "engine/core/training/Versions.h"
#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/inference/WindowSettings.h"
#include "engine/learn/runtime/model/Model.h"

// What a training says about itself.
namespace limn::learn {

[[nodiscard]] std::string describeTraining(const Model& model, const Device& device, std::size_t trainingCases,
                                           std::size_t validationCases, const CacheUse& cache);

/// Fills in the mean Dice and the worst cases.
void addScores(EpochReport& report, const Scorecard& scores);

}  // namespace limn::learn
