#pragma once

#include <chrono>
#include <string>

namespace limn::app {

/// Progress on standard error: one line that is redrawn on a terminal, and a few plain lines anywhere else.
class ProgressBar {
public:
    explicit ProgressBar(std::string title);
    /// Leaves the terminal's line empty for what follows.
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    /// `share` runs from 0 to 1. Cheap enough to call at every step.
    void update(double share, const std::string& detail = {});
    /// From now on, the time left follows from the pace since this share. The next update is shown.
    void restart(double share);
    /// Call before printing anything else. The next update draws the bar again.
    void clear();
    /// Prints a line on standard error, above the bar.
    void note(const std::string& line);

private:
    using Clock = std::chrono::steady_clock;

    std::string title_;
    bool onTerminal_;
    bool drawn_ = false;
    double shownShare_ = -1, firstShare_ = 0;
    Clock::time_point start_ = Clock::now(), shownAt_{};
};

}  // namespace limn::app
