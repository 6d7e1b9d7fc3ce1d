#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "engine/core/learning/TrainerProtocol.h"
#include "engine/core/learning/TrainerSettings.h"
#include "engine/core/messages/Events.h"
#include "engine/core/platform/ChildProcess.h"

namespace limn {

/// What a trainer is started with, and how its news reaches the engine's thread and the user.
struct TrainerLinks {
    TrainerSettings settings;
    Publish publish;
    Defer defer;
};

/// A trainer under watch. If it dies, is suspended by another program or falls silent, that becomes a TrainerFailure.
class TrainerProcess {
public:
    /// `hear` is called on the engine thread, while this object lives, and may destroy it. Throws Error if the program
    /// cannot be started.
    TrainerProcess(const TrainerLinks& links, std::function<void(const TrainerNews&)> hear);

    void send(const TrainerOrder& order);
    [[nodiscard]] std::size_t ordersSent() const { return ordersSent_; }
    /// Gives the cores to a click, or back.
    void setSuspended(bool suspended);

private:
    void pass(TrainerNews news) const;
    void receive(const std::string& line);
    void watch(const std::stop_token& stop, std::chrono::milliseconds patience);

    Defer defer_;
    std::shared_ptr<std::function<void(const TrainerNews&)>> hear_;  ///< Queued news holds it weakly.
    std::size_t ordersSent_ = 0;
    std::mutex mutex_;
    bool suspended_ = false, stalled_ = false;
    std::chrono::milliseconds silence_{};
    ChildProcess process_;
    std::jthread watchdog_;
};

}  // namespace limn
