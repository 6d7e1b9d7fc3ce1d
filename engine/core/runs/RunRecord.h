#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "engine/core/platform/Launch.h"
#include "engine/core/runs/RunInfo.h"
#include "engine/core/training/Training.h"

namespace limn {

struct RunDescription {
    std::filesystem::path dataset{}, model{};  ///< Absolute.
    std::vector<std::string> command{};        ///< The arguments after `limn`.
    std::string device{};
    bool resumed = false;
};

enum class RunEnding : std::uint8_t { Finished, Stopped, Failed };

/// A training's own side of its entry in the user's list of runs, through which a window can follow and steer it.
/// Nothing here throws: a run that cannot be recorded trains all the same.
class RunRecord {
public:
    explicit RunRecord(const RunDescription& description);

    /// Cheap enough for every step. `share` is of the schedule.
    void setProgress(double share) { progress_ = share; }
    void add(const EpochReport& report);
    /// `message` says why it failed.
    void end(RunEnding ending, const std::string& message = {});

    /// By a window, by `limn runs`, or by a first SIGINT or SIGTERM. The run then saves and ends.
    [[nodiscard]] bool stopRequested() const;
    [[nodiscard]] bool pauseRequested() const { return pause_ && !stopRequested(); }
    /// Until it is resumed or stopped.
    void waitWhilePaused();

private:
    bool claim(const std::filesystem::path& folder);
    bool continueEarlier();
    void look();
    void write(RunState now);

    RunInfo run_;  ///< The watcher's to change, while there is one.
    std::optional<Descriptor> ownership_;
    Tether tether_;
    std::atomic<double> progress_ = 0;
    std::atomic<bool> stop_ = false, pause_ = false, paused_ = false;
    std::atomic<unsigned> looks_ = 0;
    /// Keeps the entry current and looks for requests, so that a slow home folder delays no step.
    std::jthread watcher_;
};

}  // namespace limn
