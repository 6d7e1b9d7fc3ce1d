#include "app/training/Ranks.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <format>
#include <iostream>

#include "app/training/Launcher.h"
#include "engine/core/Error.h"
#include "engine/core/platform/CpuBudget.h"
#include "engine/core/platform/Process.h"
#include "engine/learn/runtime/device/GpuFit.h"

namespace limn::app {
namespace {

// Set for the ranks that rank 0 has started. It speaks for them.
constexpr const char* startedByLimn = "LIMN_LOCAL_RANKS";

}  // namespace

Ranks::Ranks(const TrainArguments& arguments) : command_(arguments.command) {
    const std::optional<learn::Membership> given = placeGivenByLauncher();
    startsOthers_ = !given;
    membership_ = given.value_or(
        learn::Membership{.size = arguments.ranks.value_or(1), .localSize = arguments.ranks.value_or(1)});
    membership_.patience = std::chrono::milliseconds(std::lround(1000 * arguments.rankTimeout));
    if (arguments.ranks.value_or(size()) != size())
        throw UsageError(std::format("The launcher has started {} ranks. Leave --ranks out.", size()));
}

ComputeOptions Ranks::shareOf(ComputeOptions options) const {
    if (size() == 1) return options;
    if (!options.threads) options.threads = std::max(1, usableCores() / (hasOwnCores() ? 1 : membership_.localSize));
    if (options.device == "cpu") return options;
    int first = 0;
    const char* end = options.device.data() + options.device.size();
    if (options.device.starts_with("cuda:") && std::from_chars(options.device.data() + 5, end, first).ptr != end)
        return options;
    const std::string own = std::format("cuda:{}", first + (hasOwnGpu() ? 0 : membership_.localRank));
    try {
        if (options.device == "auto") std::ignore = learn::chooseDevice(own, *options.threads);
        options.device = own;
    } catch (const Error& fault) {
        if (learn::gpuIsPresent())
            std::cerr << std::format("limn: Rank {} runs on the CPU. {}\n", rank(), fault.what());
        options.device = "cpu";  // The group refuses a mix.
    }
    return options;
}

void Ranks::train(const learn::Device& device, StallMonitor& monitor,
                  const std::function<void(std::shared_ptr<learn::ProcessGroup>)>& work,
                  std::function<void(const std::string&)> beforeDying) {
    beforeDying_ = std::move(beforeDying);
    if (size() > 1) monitor.allowForRanks();
    monitor.note(Stage::Sync);
    join(device);
    try {
        monitor.note(Stage::Wait);
        work(group_);
        monitor.note(Stage::Sync);
        group_->leave();
    } catch (const std::exception& failure) {
        giveUp(failure.what());
        throw;
    }
    for (Child& child : children_) child.ended.get_future().wait_for(membership_.patience);
}

void Ranks::join(const learn::Device& device) {
    const auto listening = [this](learn::ProcessGroup& group, int port) {
        if (startsOthers_) startOthers(group, port);
    };
    const auto lost = [this](const std::string& sentence) {
        die(sentence + " --resume carries on from the last checkpoint.");
    };
    try {
        const std::shared_ptr<learn::ProcessGroup> group = learn::joinRanks(membership_, device, {listening, lost});
        const std::scoped_lock lock(mutex_);
        group_ = group;
    } catch (const Error& fault) {
        die(fault.what());
    }
}

void Ranks::startOthers(learn::ProcessGroup& group, int port) {
    for (int other = 1; other < size(); ++other) {
        std::vector<std::string> command{"env",
                                         "-u",
                                         "TORCHELASTIC_USE_AGENT_STORE",
                                         "-u",
                                         "TORCHELASTIC_RESTART_COUNT",
                                         std::format("{}=1", startedByLimn),
                                         "MASTER_ADDR=" + membership_.host};
        for (const auto& [name, value] : {std::pair{"RANK", other},
                                          {"LOCAL_RANK", other},
                                          {"WORLD_SIZE", size()},
                                          {"LOCAL_WORLD_SIZE", size()},
                                          {"MASTER_PORT", port}})
            command.push_back(std::format("{}={}", name, value));
        command.push_back(executablePath());
        std::ranges::copy(command_, std::back_inserter(command));
        Child& child = children_.emplace_back();
        const auto ended = [&group, &child, other](ChildProcess::Ending ending) {
            group.noteEnd(other, ending.description());
            child.ended.set_value();
        };
        child.process = std::make_unique<ChildProcess>(
            command, [](const std::string& /*line*/) {}, ended, ChildProcess::Standing::Equal);
    }
}

void Ranks::heed(const Heartbeat& beat) {
    if (beat.stage != Stage::Sync && std::chrono::duration<double>(beat.stalledSeconds) > 6 * membership_.patience)
        giveUp("It " + beat.describeStall() + ".");
}

void Ranks::giveUp(const std::string& cause) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<learn::ProcessGroup> group = group_;
    lock.unlock();
    if (size() == 1 || !group) return;
    group->abandon(cause);
    die(std::format("Rank {} gave up: {}", rank(), cause));
}

// Nothing is unwound, since another thread may be waiting for a dead rank. Every file is whole at all times.
void Ranks::die(const std::string& message) {
    mutex_.lock();
    if (beforeDying_) beforeDying_(message);
    if (environmentVariable(startedByLimn).empty()) std::cerr << "\nlimn: " + message + "\n";
    std::_Exit(1);
}

}  // namespace limn::app
