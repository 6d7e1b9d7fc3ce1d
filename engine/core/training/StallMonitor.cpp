#include "engine/core/training/StallMonitor.h"

#include <ctime>
#include <format>
#include <utility>

#include "engine/core/platform/Sleep.h"

namespace limn {

std::string Heartbeat::describeStall() const {
    return std::format("has been stuck for {:.0f} s in \"{}\"{}", stalledSeconds,
                       stageNames[static_cast<std::size_t>(std::min(stage, Stage::Save))],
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
    for (std::clock_t cpu = std::clock(); sleepFor(interval_, stop);) {
        std::unique_lock lock(mutex_);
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
