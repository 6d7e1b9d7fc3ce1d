#include "app/training/Ranks.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <format>
#include <iostream>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/platform/CpuBudget.h"
#include "engine/core/platform/Process.h"
#include "engine/learn/runtime/device/GpuFit.h"

namespace limn::app {
namespace {

// Set for the ranks that rank 0 has started. It speaks for them.
constexpr const char* startedByLimn = "LIMN_LOCAL_RANKS";

int numberInVariable(const char* name, int low, int high, std::optional<int> otherwise = std::nullopt) {
    const std::string text = environmentVariable(name);
    if (text.empty() && otherwise) return *otherwise;
    const double number = numberIn(text).value_or(-1);
    if (!(number >= low && number <= high) || number != std::floor(number))
        throw UsageError(std::format("The variable {} is \"{}\", and must be from {} to {}.", name, text, low, high));
    return static_cast<int>(number);
}

}  // namespace

Ranks::Ranks(const TrainArguments& arguments) {
    learn::Membership& m = membership_;
    m.patience = std::chrono::milliseconds(std::lround(1000 * arguments.rankTimeout));
    if (environmentVariable("RANK").empty() || environmentVariable("MASTER_ADDR").empty()) {
        m.size = m.localSize = arguments.ranks.value_or(1);
        startsOthers_ = true;
        return;
    }
    m.size = numberInVariable("WORLD_SIZE", 1, 4096);
    m.rank = numberInVariable("RANK", 0, m.size - 1);
    m.localRank = numberInVariable("LOCAL_RANK", 0, m.size - 1, 0);
    m.localSize = numberInVariable("LOCAL_WORLD_SIZE", 1, m.size, 1);
    m.host = environmentVariable("MASTER_ADDR");
    m.port = numberInVariable("MASTER_PORT", 1, 65535);
    m.launcherHostsStore = environmentVariable("TORCHELASTIC_USE_AGENT_STORE") == "True";
    m.attempt = environmentVariable("TORCHELASTIC_RESTART_COUNT");
    if (arguments.ranks.value_or(m.size) != m.size)
        throw UsageError(std::format("The launcher has started {} ranks. Leave --ranks out.", m.size));
}

ComputeOptions Ranks::shareOf(ComputeOptions options) const {
    if (size() == 1) return options;
    if (!options.threads) options.threads = std::max(1, usableCores() / membership_.localSize);
    if (options.device == "cpu") return options;
    int first = 0;
    const char* end = options.device.data() + options.device.size();
    if (options.device.starts_with("cuda:") && std::from_chars(options.device.data() + 5, end, first).ptr != end)
        return options;
    const std::string own = std::format("cuda:{}", first + membership_.localRank);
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
        std::ranges::copy(processArguments(), std::back_inserter(command));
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
