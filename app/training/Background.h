#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "app/training/ResourceShare.h"
#include "engine/core/learning/TrainerProtocol.h"

// What the engine's trainer process does.
namespace limn::app {

struct TrainerLink {
    std::function<void(const TrainerNews&)> tell;
    /// The cases that were submitted since the last call.
    std::function<std::vector<TrainingCase>()> takeSubmitted;
    std::function<bool()> closed;
    StallMonitor& pulse;
};

/// Learns and publishes versions until it stops improving or the link closes.
void learnInBackground(const StartTraining& order, ResourceShare& tenancy, const TrainerLink& link);

void rankCases(const RankCases& order, ResourceShare& tenancy, const TrainerLink& link);

}  // namespace limn::app
