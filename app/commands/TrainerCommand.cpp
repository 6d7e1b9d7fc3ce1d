#include <iostream>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "app/training/Background.h"
#include "engine/core/Error.h"
#include "engine/learn/runtime/device/Fallback.h"
#include "engine/learn/runtime/device/OutOfMemory.h"

// The engine's child process, which works for no longer than its standard input stays open.
namespace limn::app::trainer_command {
namespace {

using Cause = TrainerFailure::Cause;

void tell(const TrainerNews& news) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    std::cout << encodeNews(news) << '\n' << std::flush;
}

// Filled by a thread of its own, so that the engine never waits for a step to end.
class Inbox {
public:
    void fill() {
        for (std::string line; std::getline(std::cin, line);) {
            const std::scoped_lock lock(mutex_);
            lines_.push_back(line);
        }
        const std::scoped_lock lock(mutex_);
        closed_ = true;
    }
    std::vector<TrainingCase> take() {
        const std::scoped_lock lock(mutex_);
        std::vector<TrainingCase> cases;
        for (const std::string& line : std::exchange(lines_, {}))
            cases.push_back(std::get<TrainingCase>(decodeOrder(line)));
        taken_ += cases.size();
        return cases;
    }
    bool closed() {
        const std::scoped_lock lock(mutex_);
        return closed_;
    }
    [[nodiscard]] std::size_t taken() const { return taken_; }

private:
    std::mutex mutex_;
    std::vector<std::string> lines_;
    std::size_t taken_ = 0;
    bool closed_ = false;
};

// Learning that is slow is better than none. The next trainer tries the GPU again.
std::unique_ptr<ResourceShare> takeDevice(TrainerOrder& order, ComputeOptions compute) {
    auto* start = std::get_if<StartTraining>(&order);
    std::string why = "It has failed on the GPU several times.";
    if (compute.device == "cpu" || start == nullptr || !start->avoidsGpu) try {
            return std::make_unique<ResourceShare>(compute, false);
        } catch (const Error& fault) {
            why = fault.what();
        }
    compute.device = "cpu";
    if (start != nullptr) {
        start->thrift = 0;  // It was the GPU's memory that was short.
        tell(TrainerWarning{"Learning uses the CPU for now. " + why.substr(0, why.find(" Try --device"))});
    }
    return std::make_unique<ResourceShare>(compute, false);
}

void work(TrainerOrder order, const ComputeOptions& compute) {
    const auto inbox = std::make_shared<Inbox>();
    std::cin.tie(nullptr);
    std::thread([inbox] { inbox->fill(); }).detach();
    StallMonitor pulse(tell);
    const std::unique_ptr<ResourceShare> tenancy = takeDevice(order, compute);
    const TrainerLink link{tell, [&] { return inbox->take(); }, [&] { return inbox->closed(); }, pulse};
    if (const auto* rank = std::get_if<RankCases>(&order))
        rankCases(*rank, *tenancy, link);
    else
        learnInBackground(std::get<StartTraining>(order), *tenancy, link);
    tell(TrainerDone{1 + inbox->taken()});
}

std::optional<TrainerFailure> failureOf(const std::function<void()>& attempt) {
    try {
        if (learn::fitsInMemory(attempt)) return std::nullopt;
        return TrainerFailure{"The trainer ran out of memory.", Cause::Memory};
    } catch (const Error& failure) {
        return TrainerFailure{failure.what(), Cause::Input};
    } catch (const std::exception& failure) {
        return TrainerFailure{"The trainer failed: " + learn::firstLineOf(failure) + ".", Cause::Fault};
    }
}

int run(const ComputeOptions& compute) {
    std::string line;
    if (!std::getline(std::cin, line)) return 0;
    const std::optional<TrainerFailure> failure = failureOf([&] { work(decodeOrder(line), compute); });
    if (failure) tell(*failure);
    // A normal exit would wait for the thread that is still reading standard input.
    std::quick_exit(failure ? 1 : 0);
}

CommandSpec describe() {
    const auto compute = std::make_shared<ComputeOptions>();
    return {.name = "trainer",
            .summary = "Learn in the background for the engine",
            .compute = compute.get(),
            .run = [compute] { return run(*compute); },
            .hidden = true};
}

const Registration registration(describe);

}  // namespace
}  // namespace limn::app::trainer_command
