#include "engine/core/training/StallMonitor.h"

#include <condition_variable>
#include <ctime>
#include <format>
#include <utility>

namespace limn {

std::string Heartbeat::describeStall() const {
    return std::format("has been stuck for {:.0f} s in \"{}\"{}", stalledSeconds,
                       stageNames[static_cast<std::size_t>(stage)],
                       caseId.empty() ? "" : ", at the case \"" + caseId + '"');
}

StallMonitor::StallMonitor(std::function<void(const Heartbeat&)> beat, std::chrono::milliseconds interval)
    : beat_(std::move(beat)), interval_(interval) {}

void StallMonitor::note(Stage stage, const std::string& caseId) {
    const std::scoped_lock lock(mutex_);
    now_ = {stage, caseId};
    secondsInStage_ = 0;
}

void StallMonitor::setPaused(bool paused) {
    const std::scoped_lock lock(mutex_);
    paused_ = paused;
}

void StallMonitor::allowForRanks() {
    const std::scoped_lock lock(mutex_);
    idleShare_ = 0.05;
}

void StallMonitor::run(const std::stop_token& stop) {
    constexpr double longestStage = 900;
    const double seconds = std::chrono::duration<double>(interval_).count();
    std::condition_variable_any never;
    for (std::clock_t cpu = std::clock();;) {
        std::unique_lock lock(mutex_);
        if (never.wait_for(lock, stop, interval_, [&] { return stop.stop_requested(); })) return;
        const std::clock_t before = std::exchange(cpu, std::clock());
        const bool idle = static_cast<double>(cpu - before) / CLOCKS_PER_SEC < idleShare_ * seconds;
        secondsInStage_ = paused_ ? 0 : secondsInStage_ + seconds;
        now_.stalledSeconds = idle && !paused_ ? now_.stalledSeconds + seconds : 0;
        if (secondsInStage_ > longestStage) now_.stalledSeconds = secondsInStage_;
        const Heartbeat beat = now_;
        lock.unlock();
        beat_(beat);
    }
}

}  // namespace limn
