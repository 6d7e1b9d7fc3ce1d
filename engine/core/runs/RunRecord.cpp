#include "engine/core/runs/RunRecord.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <thread>

#include "engine/core/platform/Launch.h"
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

/// A thread of its own keeps the entry current and looks for requests, so that a slow home folder delays no step.
struct RunRecord::State {
    explicit State(const RunDescription& description) : run(describe(description)) {
        try {
            if (!description.resumed || !continueEarlier()) claim(addEntry());
        } catch (const std::exception& failure) {
            std::cerr << "warning: This run will not be in the list of runs: " << failure.what() << '\n';
        }
        look();
        watcher = std::jthread([this](const std::stop_token& done) {
            while (sleepFor(betweenLooks, done)) look();
        });
    }

    bool claim(const fs::path& folder) {
        ownership = claimEntry(folder);
        if (ownership) run.entry = folder;
        return ownership.has_value();
    }

    bool continueEarlier() {
        const std::vector<RunInfo> runs = listRuns();
        const auto earlier = std::ranges::find_if(
            runs, [&](const RunInfo& other) { return other.model == run.model && fs::exists(other.epochsFile()); });
        if (earlier == runs.end() || earlier->alive() || !claim(earlier->entry)) return false;
        progress = earlier->progress;
        std::ofstream(run.epochsFile(), std::ios::app) << '\n';  // Ends a line that a kill has cut short.
        return true;
    }

    void look() {
        if (tether.broken() || stopSignalCaught() || (ownership && isAsked(run.entry, RunRequest::Stop))) stop = true;
        pause = ownership && isAsked(run.entry, RunRequest::Pause);
        ++looks;
        looks.notify_all();
        const RunState now = stop ? RunState::Stopping : paused ? RunState::Paused : RunState::Running;
        const double silence = secondsSince1970() - run.updated;
        if (now != run.state || std::abs(silence) > (progress != run.progress ? 1 : runHeartbeatSeconds)) write(now);
    }

    void write(RunState now) {
        run.state = now;
        run.progress = now == RunState::Finished ? 1 : progress.load();
        run.updated = secondsSince1970();
        if (ownership) writeRun(run);
    }

    RunInfo run;  ///< The watcher's to change, while there is one.
    std::optional<Descriptor> ownership;
    Tether tether;
    std::atomic<double> progress = 0;
    std::atomic<bool> stop = false, pause = false, paused = false;
    std::atomic<unsigned> looks = 0;
    std::jthread watcher;
};

RunRecord::RunRecord(const RunDescription& description) {
    catchStopSignals();
    state_ = std::make_unique<State>(description);
}

RunRecord::~RunRecord() = default;

void RunRecord::setProgress(double share) { state_->progress = share; }

void RunRecord::add(const EpochReport& report) {
    if (state_->ownership) std::ofstream(state_->run.epochsFile(), std::ios::app) << packEpoch(report).dump() + '\n';
}

void RunRecord::end(RunEnding ending, const std::string& message) {
    constexpr std::array states{RunState::Finished, RunState::Stopped, RunState::Failed};
    state_->watcher = {};
    state_->run.message = message;
    state_->write(states.at(static_cast<std::size_t>(ending)));
    state_->ownership.reset();  // It can be resumed at once.
}

bool RunRecord::stopRequested() const { return state_->stop || stopSignalCaught(); }

bool RunRecord::pauseRequested() const { return state_->pause && !stopRequested(); }

void RunRecord::waitWhilePaused() {
    state_->paused = true;
    while (pauseRequested()) state_->looks.wait(state_->looks);
    state_->paused = false;
}

}  // namespace limn
