#include <atomic>
#include <iostream>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "app/commands/Commands.h"
#include "app/training/Job.h"
#include "app/training/Teacher.h"
#include "engine/core/Error.h"
#include "engine/core/platform/Pages.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/dataset/Split.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/learn/Families.h"
#include "engine/learn/Learn.h"
#include "engine/learn/runtime/device/Fallback.h"
#include "engine/learn/runtime/device/Memory.h"
#include "engine/learn/training/BackgroundTraining.h"

// The engine's child process, which works for no longer than its standard input stays open.
namespace limn::app {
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
    [[nodiscard]] bool closed() const { return closed_; }
    [[nodiscard]] std::size_t taken() const { return taken_; }

private:
    std::mutex mutex_;
    std::vector<std::string> lines_;
    std::size_t taken_ = 0;
    std::atomic<bool> closed_ = false;
};

// Learning that is slow is better than none. The next trainer tries the GPU again.
learn::ResourceShare takeDevice(StartTraining* start, ComputeOptions compute) {
    std::string why = "It has failed on the GPU several times.";
    if (compute.device == "cpu" || start == nullptr || !start->avoidsGpu) try {
            return shareMachine(compute);
        } catch (const learn::GpuUnavailable& fault) {
            why = fault.problem();
        }
    compute.device = "cpu";
    if (start != nullptr) {
        start->memoryRetries = 0;  // It was the GPU's memory that was short.
        tell(TrainerWarning{"Learning uses the CPU for now. " + why});
    }
    return shareMachine(compute);
}

/// The cases that join a running training: those that are submitted, and the teacher's, which get half of the time.
class NewCases {
public:
    NewCases(const StartTraining& order, learn::TrainingJob& job, Inbox& inbox, StallMonitor& monitor)
        : inbox_(inbox), monitor_(monitor) {
        const std::filesystem::path file = teacherIn(order.versionFolder);
        if (order.unlabelled.empty()) return;
        job.warn = [](const std::string& warning) { tell(TrainerWarning{warning}); };
        try {
            teacher_.emplace(file, order.unlabelled, job);
            job.teacher = learn::readModelInfo(file);
            while (teacher_->knowsNext()) addTaught(job.cases);
        } catch (const Error& fault) {
            job.warn(std::string("Learning goes on without the teacher. ") + fault.what());
        }
    }

    std::vector<TrainingCase> take() {
        std::vector<TrainingCase> cases;
        if (const Clock::time_point began = Clock::now(); teacher_ && teacher_->casesLeft() > 0 && began >= nextTurn_) {
            addTaught(cases);
            nextTurn_ = Clock::now() + (Clock::now() - began);
        }
        for (TrainingCase& submitted : inbox_.take()) {
            if (teacher_) teacher_->forget(submitted.id);
            if (taught_.contains(submitted.id)) submitted.validation = false;  // The model has seen that scan.
            cases.push_back(std::move(submitted));
        }
        return cases;
    }

private:
    using Clock = std::chrono::steady_clock;

    void addTaught(std::vector<TrainingCase>& cases) {
        const auto goOn = [this](double /*share*/) {
            monitor_.note(Stage::Wait);
            if (inbox_.closed()) throw Error("Learning has stopped.");
        };
        if (const std::optional<TrainingCase> taught = teacher_->teachNext(goOn))
            taught_.insert(cases.emplace_back(*taught).id);
    }

    Inbox& inbox_;
    StallMonitor& monitor_;
    std::optional<Teacher> teacher_;
    std::set<std::string> taught_;
    Clock::time_point nextTurn_;
};

void train(const StartTraining& order, learn::ResourceShare& resources, StallMonitor& monitor, Inbox& inbox) {
    learn::TrainingJob job = makeJob(resources.device(), monitor);
    if (!order.startFrom.empty()) job.recipe = learn::recipeToContinue(learn::readModelWithoutWeights(order.startFrom));
    setLabels(job, io::withNestingIn(order.labels, order.cases),
              io::channelNamesOf(order.cases.empty() ? "" : order.cases.front().image));
    job.cases = io::withoutHeldOutCopies(order.cases);
    NewCases newCases(order, job, inbox, monitor);
    job.proceed = [&](double /*share*/) { return resources.adjust(), !inbox.closed(); };
    const auto explainAndTell = [&](TrainerNews news) {
        if (auto* epoch = std::get_if<EpochReport>(&news)) {
            resources.explain(*epoch);
            releaseFreeHeap();  // Reading, scoring and saving leave gaps, which add up over a day.
        }
        tell(news);
    };
    learn::learnInBackground(
        std::move(job), order,
        {explainAndTell, [&] { return newCases.take(); },
         [&](const std::filesystem::path& file) { return learn::loadModel(file, resources.device()); }});
}

void rank(const RankCases& order, learn::ResourceShare& resources, StallMonitor& monitor, Inbox& inbox) {
    const auto uncertaintyOf = learn::loadUncertainty(order.model, resources.device());
    for (const TrainingCase& item : order.cases) {
        if (inbox.closed()) return;
        resources.adjust();
        monitor.note(Stage::Validate, item.id);
        try {
            const Image image = io::readChannels(item.image, item.moreChannels, io::channelNamesOf(item.image));
            tell(CaseRanked{item.id, uncertaintyOf(image)});
        } catch (const Error&) {
            tell(CaseRanked{item.id, 0});  // It goes last, and whoever opens it hears why.
        }
    }
}

void work(TrainerOrder order, const ComputeOptions& compute) {
    const auto inbox = std::make_shared<Inbox>();
    std::cin.tie(nullptr);
    std::thread([inbox] { inbox->fill(); }).detach();
    StallMonitor monitor(tell);
    auto* start = std::get_if<StartTraining>(&order);
    learn::ResourceShare resources = takeDevice(start, compute);
    if (start != nullptr)
        train(*start, resources, monitor, *inbox);
    else
        rank(std::get<RankCases>(order), resources, monitor, *inbox);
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

int runTrainer(const ComputeOptions& compute) {
    std::string line;
    if (!std::getline(std::cin, line)) return 0;
    const std::optional<TrainerFailure> failure = failureOf([&] { work(decodeOrder(line), compute); });
    if (failure) tell(*failure);
    // A normal exit would wait for the thread that is still reading standard input.
    std::quick_exit(failure ? 1 : 0);
}

}  // namespace

CommandSpec trainerCommand() {
    const auto compute = std::make_shared<ComputeOptions>();
    return {.name = "trainer",
            .summary = "Learn in the background for the engine",
            .compute = compute.get(),
            .run = [compute] { return runTrainer(*compute); },
            .hidden = true};
}

}  // namespace limn::app
