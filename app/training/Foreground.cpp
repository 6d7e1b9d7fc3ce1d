#include "app/training/Foreground.h"

#include <format>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <utility>

#include "app/cli/ProgressBar.h"
#include "app/training/Job.h"
#include "app/training/Ranks.h"
#include "app/training/SampleSheet.h"
#include "app/training/TraceFile.h"
#include "engine/core/Error.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/platform/FileSystem.h"
#include "engine/core/platform/Permissions.h"
#include "engine/core/platform/Process.h"
#include "engine/core/platform/StopSignals.h"
#include "engine/core/runs/RunRecord.h"
#include "engine/core/training/TrainingJson.h"
#include "engine/learn/Families.h"
#include "engine/learn/training/TrainingLoop.h"

namespace limn::app {
namespace {

namespace fs = std::filesystem;

// Better to hear now than after the first epoch.
void checkWritable(const fs::path& model) try {
    const fs::path folder = fs::absolute(model).parent_path();
    makeFolders(folder);
    if (const std::error_code cause = whyNotWritable(folder)) throw fs::filesystem_error("", cause);
} catch (const fs::filesystem_error& failure) {
    throw Error(model, "cannot be written: " + failure.code().message() + ".");
}

void closeToOthers(const fs::path& log) {
    if (std::error_code none; fs::is_regular_file(fs::symlink_status(log, none)))
        setPermissionsFor(log, fs::absolute(log).parent_path());
}

struct TrainingOutputs {
    Output model;
    std::optional<Output> sheet{}, log{}, trace{};
};

// The parent is no protected input: if it is also the output, it is kept beside the new model.
TrainingOutputs admitOutputs(const TrainArguments& arguments) {
    requireModelName(arguments.out);
    OutputGate gate("train", replacing(arguments.force), {arguments.recipe});
    TrainingOutputs outputs{
        gate.admit(arguments.out, arguments.dataset, arguments.resume ? OutputKind::ResumedModel : OutputKind::Model)};
    if (!arguments.log.empty()) outputs.log = gate.admit(arguments.log, arguments.dataset, OutputKind::Log);
    if (!arguments.trace.empty()) outputs.trace = gate.admit(arguments.trace, arguments.dataset, OutputKind::Log);
    if (!arguments.sheet.empty()) outputs.sheet = gate.admit(arguments.sheet, arguments.dataset);
    return outputs;
}

class ForegroundRun {
public:
    ForegroundRun(const TrainArguments& arguments, const learn::Recipe& recipe, learn::ResourceShare& resources,
                  Ranks& ranks, RunRecord& record, TrainingOutputs outputs)
        : arguments_(arguments),
          recipe_(recipe),
          resources_(resources),
          ranks_(ranks),
          record_(record),
          outputs_(std::move(outputs)) {}

    [[nodiscard]] RunEnding carryOut() {
        learn::TrainingJob job = prepareJob();
        ranks_.train(
            resources_.device(), monitor_,
            [&](std::shared_ptr<learn::ProcessGroup> group) {
                job.group = std::move(group);
                train(std::move(job));
            },
            [this](const std::string& message) { record_.end(RunEnding::Failed, message); });
        return stopped_ ? RunEnding::Stopped : RunEnding::Finished;
    }

private:
    void train(learn::TrainingJob job) {
        learn::Trainer trainer(std::move(job));
        stopped_ = trainer.stopped();
        if (trainer.finished() && !stopped_) {
            if (!fs::exists(arguments_.out)) outputs_.model.write([&] { trainer.saveModel(arguments_.out); });
            bar_.clear();
            std::cout << std::format(
                "Nothing is left to do: {} has had {} epoch{}. Give more with --epochs, or --seconds.\n",
                arguments_.checkpoint().string(), trainer.epochsDone(), trainer.epochsDone() == 1 ? "" : "s");
            return;
        }
        if (trainer.finished()) return bar_.note("Stopped before the first step.");
        bar_.note(std::format("On {}{}: {}.", resources_.device().name,
                              ranks_.size() > 1 ? std::format(", in {} ranks", ranks_.size()) : "", trainer.summary()));
        if (const std::string& reason = trainer.model().plan.reason; !reason.empty()) bar_.note(reason);
        if (const std::size_t cases = trainer.partlyLabelledCases();
            cases > 0 && arguments_.emptyLabels != "unannotated")
            warn(std::format(
                "{} of the cases lack a label, which is taken as not annotated there and left out of the loss. "
                "If it is truly absent, add --empty-labels absent.",
                cases));
        if (const auto dice = trainer.startingDice())
            bar_.note(std::format("Before the first step, Dice is {:.3f}.", *dice));
        if (outputs_.sheet)
            outputs_.sheet->write([&] { writeSampleSheet(arguments_.sheet, trainer.samples(samplesOnSheet)); });
        stepsBefore_ = trainer.info().steps;
        training_ = &trainer;
        learn::runEpochs(trainer, {.plateau = learn::dicePlateau(trainer, arguments_.patience),
                                   .save = [&] { save(trainer); },
                                   .report = [this](EpochReport epoch) { publish(std::move(epoch)); }});
        if (!trainer.finished()) bar_.note("Stopped early: the validation Dice no longer rises.");
        stopped_ = trainer.stopped();
        printResult(trainer);
    }

    void warn(const std::string& warning) { bar_.note("warning: " + warning); }

    void write(Output& output, const std::function<void()>& replace) {
        output.write(replace);
        if (!output.notice().empty()) bar_.note(output.notice());
    }

    learn::TrainingJob prepareJob() {
        learn::TrainingJob job = makeJob(resources_.device(), monitor_, arguments_.watchers);
        job.warn = [this](const std::string& warning) { warn(warning); };
        job.pause = [this] { return pause(); };
        job.proceed = [this](double share) {
            resources_.adjust();
            record_.setProgress(share);
            showProgress(share);
            return !record_.stopRequested();
        };
        applyArguments(arguments_, recipe_, job);
        checkWritable(arguments_.out);
        if (outputs_.log && arguments_.resume) log_.open(arguments_.log, std::ios::app);
        if (outputs_.log && !arguments_.resume) write(*outputs_.log, [this] { log_.open(arguments_.log); });
        if (!log_) throw Error(arguments_.log, "cannot be written. Check that its folder exists.");
        closeToOthers(arguments_.log);
        if (!outputs_.trace) return job;
        write(*outputs_.trace, [this] { trace_.emplace(arguments_.trace, resources_.device().name); });
        closeToOthers(arguments_.trace);
        job.watchers.trace = [this](const auto& spans) {
            if (!trace_ || trace_->add(spans)) return;
            warn(arguments_.trace.string() + " cannot be written any more. Training goes on.");
            trace_.reset();
        };
        return job;
    }

    // The first step is far slower than the others, so the time left is measured from its end.
    void showProgress(double share) {
        if (training_ == nullptr) return bar_.update(share, "reading the cases");
        const std::int64_t steps = training_->info().steps;
        if (steps == stepsBefore_ + 1) return bar_.restart(share);
        bar_.update(
            share, detail_.empty() ? std::format("epoch {:>3}  step {}", training_->epochsDone() + 1, steps) : detail_);
    }

    bool pause() {
        if (!record_.pauseRequested()) return false;
        bar_.note("Paused.");
        for (const bool paused : {true, false}) {
            resources_.setPaused(paused);
            monitor_.setPaused(paused);
            if (paused) record_.waitWhilePaused();
        }
        return true;
    }

    void save(learn::Trainer& trainer) {
        write(outputs_.model, [&] {
            trainer.keepModel(arguments_.out);
            trainer.saveCheckpoint(arguments_.checkpoint());
        });
    }

    void publish(EpochReport report) {
        resources_.explain(report, ranks_.onThisMachine());
        record_.add(report);
        detail_ = std::format("epoch {:>3}  {:5.1f} s  loss {:.3f}{}", report.epoch, report.seconds, report.loss,
                              report.dice ? std::format("  Dice {:.3f}", *report.dice) : "");
        if (report.dice) lastDice_ = recipe_.keepsBest ? std::max(lastDice_, report.dice) : report.dice;
        // Sentences that differ only in their figures would flood the terminal.
        std::string kind = report.bottleneck;
        std::erase_if(kind, [](char letter) { return letter >= '0' && letter <= '9'; });
        if (std::exchange(bottleneckKind_, kind) != kind)
            bar_.note(std::format("Epoch {}: {}", report.epoch, report.bottleneck));

        report.worst.clear();  // A case's name may be a patient's.
        if (log_.is_open() && !(log_ << packEpoch(report).dump() << '\n' << std::flush)) {
            warn(arguments_.log.string() + " cannot be written any more. Training goes on.");
            log_.close();
        }
    }

    void printResult(const learn::Trainer& trainer) {
        if (const auto start = trainer.startingDice(); start && lastDice_ && *lastDice_ < *start - 0.005)
            warn(
                std::format("Fine-tuning made the model worse: its Dice fell from {:.3f} to {:.3f}. The model of "
                            "--init is still the better one.",
                            *start, *lastDice_));
        bar_.clear();
        const ModelInfo kept = trainer.keptIn(arguments_.out);
        const std::int64_t steps = trainer.info().steps;
        std::cout << std::format("Saved {} after {} steps{}.{}\n", arguments_.out.string(), kept.steps,
                                 kept.steps == steps ? "" : std::format(", the best of {}", steps),
                                 stopped_ ? " It was stopped, and --resume carries on." : "");
        for (const auto& [label, dice] : kept.dice)
            std::cout << std::format("Validation Dice, {}: {:.3f}\n", label, dice);
    }

    // On the monitor's thread, which must leave the progress bar alone.
    void noteStall(const Heartbeat& beat) {
        ranks_.heed(beat);
        const bool stalled = beat.stage != Stage::Sync && beat.stalledSeconds >= Heartbeat::secondsToReport;
        if (!std::exchange(stalled_, stalled) && stalled)
            std::cerr << "\nwarning: Training " + beat.describeStall() + ".\n";
    }

    const TrainArguments& arguments_;
    const learn::Recipe& recipe_;
    learn::ResourceShare& resources_;
    Ranks& ranks_;
    RunRecord& record_;
    TrainingOutputs outputs_;
    ProgressBar bar_{"Training"};
    std::string detail_, bottleneckKind_;
    const learn::Trainer* training_ = nullptr;  ///< Once it takes steps.
    std::int64_t stepsBefore_ = 0;
    std::ofstream log_;
    std::optional<TraceFile> trace_;
    std::optional<double> lastDice_;
    bool stalled_ = false, stopped_ = false;
    StallMonitor monitor_{[this](const Heartbeat& beat) { noteStall(beat); }};
};

// A rank other than the first writes nothing, and says only what concerns its own cases.
void trainAsFollower(const TrainArguments& arguments, const learn::Recipe& recipe, learn::ResourceShare& resources,
                     Ranks& ranks) {
    catchStopSignals();
    StallMonitor monitor([&](const Heartbeat& beat) { ranks.heed(beat); });
    ranks.train(resources.device(), monitor, [&](std::shared_ptr<learn::ProcessGroup> group) {
        learn::TrainingJob job = makeJob(resources.device(), monitor, arguments.watchers);
        job.group = std::move(group);
        job.warn = [](const std::string& /*saidByRankZero*/) {};
        applyArguments(arguments, recipe, job);
        job.warn = [&](const std::string& warning) {
            std::cerr << std::format("\nWarning, rank {}: {}\n", ranks.rank(), warning);
        };
        job.proceed = [&](double /*share*/) { return resources.adjust(), !stopSignalCaught(); };
        learn::Trainer trainer(std::move(job));
        learn::runEpochs(trainer, {.plateau = learn::dicePlateau(trainer, arguments.patience)});
    });
}

}  // namespace

bool trainInForeground(const TrainArguments& arguments, const learn::Recipe& recipe) {
    const bool repeatable = arguments.deterministic || ((arguments.seed || arguments.resume) && !arguments.seconds);
    Ranks ranks(arguments);
    learn::ResourceShare resources = shareMachine(ranks.shareOf(arguments.compute), repeatable);
    if (ranks.rank() > 0) return trainAsFollower(arguments, recipe, resources, ranks), false;

    TrainingOutputs outputs = admitOutputs(arguments);
    RunRecord record({recipe.generator ? fs::path() : fs::absolute(arguments.dataset), fs::absolute(arguments.out),
                      arguments.command, resources.device().name, arguments.resume});
    try {
        const RunEnding ending =
            ForegroundRun(arguments, recipe, resources, ranks, record, std::move(outputs)).carryOut();
        record.end(ending);
        return ending == RunEnding::Finished;
    } catch (const std::exception& failure) {
        record.end(RunEnding::Failed, failure.what());
        throw;
    }
}

}  // namespace limn::app
