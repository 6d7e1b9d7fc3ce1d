#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/core/training/Training.h"
#include "engine/learn/runtime/device/Runtime.h"

namespace limn::learn {

struct TraceSpan {
    std::string_view name;
    Stage stage = Stage::Wait;
    int lane = 0;                   ///< 0 is the device, and the others are loader threads.
    double start = 0, seconds = 0;  ///< Since the trainer was made.
};

/// Any of these may be empty.
struct Watchers {
    std::function<void(Stage, std::string_view work, const std::string& caseId)> entered{};
    std::function<void()> readingBox{};                          ///< On a loader thread.
    std::function<void(const std::vector<TraceSpan>&)> trace{};  ///< After each epoch.
};

/// Gives every instant of an epoch to exactly one stage, without making the host wait for the device until the end.
class StageClock {
public:
    using Clock = std::chrono::steady_clock;

    explicit StageClock(Device device, Watchers watchers = {});

    /// `work` names what is done to the data, and must be a literal.
    void enter(Stage stage, std::string_view work = {}, const std::string& caseId = {});
    /// The time since the last entry was a pause, and is no part of the epoch.
    void discountPause();
    /// A box that a loader thread has read meanwhile.
    void noteRead(int thread, Clock::time_point began, Clock::time_point ended);

    /// Fills in the times since the last call.
    void report(EpochReport& epoch);

private:
    struct Mark {
        std::optional<Stage> stage;
        std::string_view work;
        Moment onDevice;
        Clock::time_point onHost = Clock::now();
    };

    [[nodiscard]] double sinceStart(Clock::time_point time) const;

    Device device_;
    Watchers watchers_;
    Clock::time_point start_ = Clock::now();
    std::vector<Mark> marks_;
    std::vector<TraceSpan> reads_;
};

}  // namespace limn::learn
