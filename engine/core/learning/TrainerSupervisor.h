#pragma once

#include <set>

#include "engine/core/learning/TrainerProcess.h"

namespace limn {

/// Keeps a study's trainer going: starts it when there is something to learn, and again after it has failed.
class TrainerSupervisor {
public:
    /// It keeps all of `status` but the versions. `makeOrder` says what to learn from now, and `heard` is given the
    /// trainer's news after the supervisor has acted on it.
    TrainerSupervisor(const TrainerLinks& links, LearningChanged& status, std::function<StartTraining()> makeOrder,
                      std::function<void(const TrainerNews&)> heard);

    /// Throws Error if the trainer cannot be started. In the other functions, a failure becomes the status.
    void turn(bool on);
    void offer(const TrainingCase& submitted);
    void restart();  ///< If the trainer is running or waiting.
    /// For work on the trainer's own files.
    void whileStopped(const std::function<void()>& work);
    void fail(const std::string& why);
    void setSuspended(bool suspended);

private:
    void start();
    void startOrFail();
    void hear(const TrainerNews& news);
    void noteStall(const Heartbeat& beat);
    void recover(const TrainerFailure& failure);

    const TrainerLinks& links_;
    LearningChanged& status_;
    std::function<StartTraining()> makeOrder_;
    std::function<void(const TrainerNews&)> heard_;
    int failuresInARow_ = 0, healthyEpochs_ = 0, memoryRetries_ = 0;
    std::set<std::string> stalling_;  ///< Cases that the trainer was stuck on, until they are submitted again.
    std::optional<TrainerProcess> trainer_;
};

}  // namespace limn
