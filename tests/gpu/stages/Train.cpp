#include <ctime>
#include <mutex>
#include <thread>

#include "engine/core/platform/Nvml.h"
#include "engine/core/platform/Sleep.h"
#include "engine/core/training/TrainingJson.h"
#include "engine/learn/Families.h"
#include "tests/gpu/stages/Stages.h"
#include "tests/gpu/stand-in/Ballast.h"
#include "tests/gpu/stand-in/ScaledBudget.h"

namespace limn::learn {
namespace {

/// The share of the time in which the card ran a kernel, by its driver, and the cores that this process used.
class LoadMeter {
public:
    explicit LoadMeter(const Device& device)
        : sampler_([this, index = device.cudaIndex](const std::stop_token& stop) { sample(stop, index); }) {}

    /// Since the last call.
    [[nodiscard]] Json take() {
        const std::scoped_lock lock(mutex_);
        const auto now = std::chrono::steady_clock::now();
        const double wall = std::chrono::duration<double>(now - std::exchange(since_, now)).count();
        const std::clock_t used = std::clock() - std::exchange(usedBefore_, std::clock());
        const double sum = std::exchange(busySum_, 0), samples = std::exchange(samples_, 0);
        return {{"gpu_busy", samples > 0 ? Json(sum / samples) : Json()},
                {"host_cores", static_cast<double>(used) / CLOCKS_PER_SEC / wall}};
    }

private:
    void sample(const std::stop_token& stop, int index) {
        const Nvml nvml;
        while (sleepFor(std::chrono::milliseconds(200), stop)) {
            const std::scoped_lock lock(mutex_);
            const std::vector<GpuSample> gpus = nvml.sample();
            for (const GpuSample& gpu : gpus)
                if ((gpu.cudaIndex == index || gpus.size() == 1) && gpu.utilisation) {
                    busySum_ += *gpu.utilisation;
                    ++samples_;
                }
        }
    }

    std::mutex mutex_;
    std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
    std::clock_t usedBefore_ = std::clock();
    double busySum_ = 0, samples_ = 0;
    std::jthread sampler_;
};

}  // namespace

TrainingJob jobFor(const Device& device, const Json& settings) {
    const auto cases = std::make_shared<RawCases>(settings.at("cases").get<std::string>());
    TrainingJob job{.recipe = builtInRecipe("study"),
                    .parts = allParts(),
                    .device = device,
                    .labels = cases->labels(),
                    .cases = cases->cases()};
    job.source.load = [cases](const TrainingCase& labelled) { return cases->read(labelled.id); };
    job.warn = [](const std::string& warning) { print({{"warning", warning}}); };
    job.proceed = [](double /*share*/) { return true; };
    job.recipe.epochSteps = settings.value("epoch_steps", job.recipe.epochSteps);
    if (settings.contains("epochs")) job.epochs = settings["epochs"].get<int>();
    if (!isRealGpu(device)) job.budget = scaledBudget(32);
    return job;
}

double lossOfOneEpoch(TrainingJob job) {
    job.epochs = 1;
    Trainer trainer(std::move(job));
    double loss = 0;
    runEpochs(trainer, {.report = [&](const EpochReport& epoch) { loss = epoch.loss; }});
    return loss;
}

void trainStage(const Device& device, const Json& settings) {
    TrainingJob job = jobFor(device, settings);
    const std::string out = settings.value("out", "");
    if (settings.value("resume", false)) job.resumeFrom = out + ".checkpoint";
    job.yields = settings.value("yields", false);
    if (job.yields) std::erase_if(job.cases, [](const TrainingCase& labelled) { return labelled.validation; });
    job.validationTimeShare = 1;  // Each epoch is scored, for the curve that the peer is compared with.
    const auto began = std::chrono::steady_clock::now();
    Trainer trainer(std::move(job));
    print({{"plan", trainer.summary()},
           {"setup_seconds", std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count()},
           {"epochs_done", trainer.epochsDone()},
           {"steps_done", trainer.info().steps}});

    LoadMeter meter(device);
    const auto save = [&] {
        if (settings.value("checkpoints", false)) trainer.saveCheckpoint(out + ".checkpoint");
    };
    const auto report = [&](const EpochReport& epoch) {
        Json figures = packEpoch(epoch);
        figures.update(meter.take());
        print(figures);
    };
    runEpochs(trainer, {.save = save, .saveInterval = {}, .report = report});
    if (!out.empty()) trainer.saveModel(out);
}

}  // namespace limn::learn
