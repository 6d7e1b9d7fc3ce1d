#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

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
    ~RunRecord();

    /// Cheap enough for every step. `share` is of the schedule.
    void setProgress(double share);
    void add(const EpochReport& report);
    /// `message` says why it failed.
    void end(RunEnding ending, const std::string& message = {});

    /// By a window, by `limn runs`, or by a first SIGINT or SIGTERM. The run then saves and ends.
    [[nodiscard]] bool stopRequested() const;
    [[nodiscard]] bool pauseRequested() const;
    /// Until it is resumed or stopped.
    void waitWhilePaused();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace limn
