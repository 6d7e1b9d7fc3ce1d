#include "engine/core/runs/RunRecord.h"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "engine/core/platform/Sleep.h"
#include "engine/core/platform/StopSignals.h"
#include "engine/core/runs/RunEntry.h"
#include "engine/core/runs/RunList.h"
#include "engine/core/training/TrainingJson.h"

namespace limn {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds betweenLooks(100);

RunInfo describe(const RunDescription& description) {
    std::error_code ignored;
    const fs::path folder = fs::weakly_canonical(description.model.parent_path(), ignored);
    return {.dataset = description.dataset,
            .model = folder.empty() ? description.model : folder / description.model.filename(),
            .command = description.command,
            .directory = fs::current_path(ignored),
            .device = description.device,
            .host = thisHost(),
            .pid = processId(),
            .started = secondsSince1970()};
}

}  // namespace

RunRecord::RunRecord(const RunDescription& description) : run_(describe(description)) {
    catchStopSignals();
    try {
        if (!description.resumed || !continueEarlier()) claim(addEntry());
    } catch (const std::exception& failure) {
        std::cerr << "warning: This run will not be in the list of runs: " << failure.what() << '\n';
    }
    look();
    watcher_ = std::jthread([this](const std::stop_token& done) {
        while (sleepFor(betweenLooks, done)) look();
    });
}

bool RunRecord::claim(const fs::path& folder) {
    ownership_ = claimEntry(folder);
    if (ownership_) run_.entry = folder;
    return ownership_.has_value();
}

bool RunRecord::continueEarlier() {
    const std::vector<RunInfo> runs = listRuns();
    const auto earlier = std::ranges::find_if(
        runs, [&](const RunInfo& other) { return other.model == run_.model && fs::exists(other.epochsFile()); });
    if (earlier == runs.end() || earlier->alive() || !claim(earlier->entry)) return false;
    progress_ = earlier->progress;
    std::ofstream(run_.epochsFile(), std::ios::app) << '\n';  // Ends a line that a kill has cut short.
    return true;
}

void RunRecord::look() {
    if (tether_.broken() || stopSignalCaught() || (ownership_ && isAsked(run_.entry, RunRequest::Stop))) stop_ = true;
    pause_ = ownership_ && isAsked(run_.entry, RunRequest::Pause);
    ++looks_;
    looks_.notify_all();
    const RunState now = stop_ ? RunState::Stopping : paused_ ? RunState::Paused : RunState::Running;
    const double silence = secondsSince1970() - run_.updated;
    if (now != run_.state || std::abs(silence) > (progress_ != run_.progress ? 1 : runHeartbeatSeconds)) write(now);
}

void RunRecord::write(RunState now) {
    run_.state = now;
    run_.progress = now == RunState::Finished ? 1 : progress_.load();
    run_.updated = secondsSince1970();
    if (ownership_) writeRun(run_);
}

void RunRecord::add(const EpochReport& report) {
    if (ownership_) std::ofstream(run_.epochsFile(), std::ios::app) << packEpoch(report).dump() + '\n';
}

void RunRecord::end(RunEnding ending, const std::string& message) {
    constexpr std::array states{RunState::Finished, RunState::Stopped, RunState::Failed};
    watcher_ = {};
    run_.message = message;
    write(states.at(static_cast<std::size_t>(ending)));
    ownership_.reset();  // It can be resumed at once.
}

bool RunRecord::stopRequested() const { return stop_ || stopSignalCaught(); }

void RunRecord::waitWhilePaused() {
    paused_ = true;
    while (pauseRequested()) looks_.wait(looks_);
    paused_ = false;
}

}  // namespace limn
