#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "engine/core/training/Training.h"

namespace limn {

/// Where a training is.
struct Heartbeat {
    static constexpr double secondsToReport = 4;

    Stage stage = Stage::Wait;
    std::string caseId{};  ///< The one that it is reading or scoring, if any.
    double stalledSeconds = 0;

    [[nodiscard]] std::string describeStall() const;  ///< Such as `has been stuck for 5 s in "wait", at the case "a"`.
};

/// Beats on a thread of its own, so that it goes on when the training does not. A stage has stalled if it does not end
/// and uses no CPU, or does not end for a quarter of an hour. Beats are counted, so a suspension is no stall.
class StallMonitor {
public:
    explicit StallMonitor(std::function<void(const Heartbeat&)> beat,
                          std::chrono::milliseconds interval = std::chrono::milliseconds(500));

    /// The training has moved on.
    void note(Stage stage, const std::string& caseId = {});
    void setPaused(bool paused);
    /// The threads that talk to other ranks use some CPU even when the training is stuck.
    void allowForRanks();

private:
    void run(const std::stop_token& stop);

    std::function<void(const Heartbeat&)> beat_;
    std::chrono::milliseconds interval_;
    std::mutex mutex_;
    Heartbeat now_;
    double secondsInStage_ = 0;
    bool paused_ = false;
    /// Of a core. At the lowest priority on a busy machine, a working process still gets over 1%.
    double idleShare_ = 0.003;
    std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace limn
