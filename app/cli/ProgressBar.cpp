#include "app/cli/ProgressBar.h"

#include <algorithm>
#include <format>
#include <iostream>
#include <utility>

#include "app/cli/Terminal.h"
#include "engine/core/platform/Process.h"

namespace limn::app {
namespace {

using namespace std::chrono_literals;

/// A line that wrapped could not be drawn over.
std::string fittedToTerminal(std::string line) {
    const int columns = terminalColumns().value_or(80);
    int used = 0;
    const auto end = std::ranges::find_if(line, [&](char byte) { return (byte & 0xC0) != 0x80 && ++used >= columns; });
    line.erase(end, line.end());
    return line;
}

std::string bar(double share) {
    constexpr int cells = 20;
    std::string text;
    for (int cell = 0; cell < cells; ++cell) text += cell < static_cast<int>(share * cells) ? "█" : "░";
    return text;
}

std::string timeLeft(std::chrono::duration<double> elapsed, double first, double share) {
    if ((elapsed < 1s && first == 0) || share < first + 1e-6 || share >= 1) return {};
    const auto seconds = static_cast<long>(elapsed.count() * (1 - share) / (share - first)) + 1;
    if (seconds >= 3600) return std::format("  {}:{:02}:{:02} left", seconds / 3600, seconds / 60 % 60, seconds % 60);
    return std::format("  {}:{:02} left", seconds / 60, seconds % 60);
}

}  // namespace

ProgressBar::ProgressBar(std::string title) : title_(std::move(title)), onTerminal_(terminalColumns().has_value()) {}

ProgressBar::~ProgressBar() { clear(); }

void ProgressBar::update(double share, const std::string& detail) {
    share = share > 0 ? std::min(share, 1.0) : 0;
    const auto now = Clock::now();
    const auto quietFor = now - shownAt_;
    const bool startsOrEnds = shownShare_ < 0 || (share == 1 && shownShare_ < 1);
    const bool due =
        onTerminal_ ? !drawn_ || quietFor > 100ms : quietFor > 60s || (quietFor > 2s && share >= shownShare_ + 0.1);
    if (!startsOrEnds && !due) return;
    shownAt_ = now;
    shownShare_ = share;

    const std::string status =
        std::format("{:3}%{}{}{}", static_cast<int>(share * 100), timeLeft(now - start_, firstShare_, share),
                    detail.empty() ? "" : "  ", detail);
    if (onTerminal_) {
        controlTerminal("\r" + fittedToTerminal(printable(title_ + " " + bar(share) + " " + status)) + "\033[K");
        drawn_ = true;
    } else {
        std::cerr << title_ + " " + status + "\n";
    }
}

void ProgressBar::restart(double share) {
    start_ = Clock::now();
    firstShare_ = share;
    shownShare_ = -1;
}

void ProgressBar::clear() {
    if (std::exchange(drawn_, false)) controlTerminal("\r\033[K");
}

void ProgressBar::note(const std::string& line) {
    clear();
    std::cerr << line + "\n";
}

}  // namespace limn::app
