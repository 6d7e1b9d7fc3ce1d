#include <condition_variable>
#include <mutex>
#include <thread>

#include "engine/core/platform/ChildProcess.h"
#include "engine/core/platform/Nvml.h"
#include "engine/core/platform/Process.h"
#include "engine/learn/runtime/data/Random.h"
#include "tests/gpu/stages/Stages.h"
#include "tests/gpu/stand-in/Ballast.h"

namespace limn::learn {
namespace {

/// A trainer in a process of its own, as the engine has it. Its epochs are a few steps each.
class TrainerBeside {
public:
    explicit TrainerBeside(Json settings)
        : process_(
              {executablePath(), "train", (settings.update({{"yields", true}, {"epoch_steps", 20}}), settings.dump())},
              [this](const std::string& line) { note(line.find("\"loss\"") != std::string::npos ? 1 : 0, false); },
              [this](ChildProcess::Ending /*how*/) { note(0, true); }) {}

    [[nodiscard]] const ChildProcess& process() const { return process_; }

    void awaitEpoch() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this, before = epochs_] { return epochs_ > before || ended_; });
        if (ended_) throw Error("The trainer has ended.");
    }

private:
    void note(int epochs, bool ended) {
        const std::scoped_lock lock(mutex_);
        epochs_ += epochs;
        ended_ = ended_ || ended;
        changed_.notify_all();
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    int epochs_ = 0;
    bool ended_ = false;
    ChildProcess process_;
};

Json readDriver(const Device& device) {
    const Nvml nvml;
    Json cards = Json::array();
    bool foundOwn = false;
    for (const GpuSample& gpu : nvml.sample({.ids = {processId()}})) {
        foundOwn = foundOwn || (gpu.cudaIndex == device.cudaIndex && gpu.memoryUsedBytes > 0U && gpu.utilisation);
        const auto known = [](const auto& value) { return value ? Json(*value) : Json(); };
        cards.push_back({{"name", gpu.name},
                         {"cuda_index", known(gpu.cudaIndex)},
                         {"utilisation", known(gpu.utilisation)},
                         {"used_bytes", known(gpu.memoryUsedBytes)},
                         {"own_bytes", known(gpu.ownMemoryBytes)},
                         {"watts", known(gpu.powerWatts)},
                         {"celsius", known(gpu.temperatureCelsius)},
                         {"throttling", known(gpu.throttling)}});
    }
    return {{"cards", cards}, {"why_no_gpu", nvml.whyNoGpu()}, {"found_own", foundOwn}};
}

}  // namespace

void shareStage(const Device& device, const Json& settings) {
    TrainerBeside trainer(settings);
    ClickSession session(device, settings);
    std::ignore = session.propose();
    trainer.awaitEpoch();
    print({{"nvml", readDriver(device)}});
    Random random(1);
    print({{"beside_trainer",
            session.click(
                settings.at("clicks"),
                [&](const std::function<void()>& answer) {
                    trainer.process().suspend();
                    answer();
                    trainer.process().resume();
                },
                // A user's click comes at any point of a step.
                [&] { std::this_thread::sleep_for(std::chrono::duration<float>(random.uniform(0.1F, 0.3F))); })}});
    trainer.awaitEpoch();
    if (!session.notices.empty()) throw Error(session.notices.front());
}

void fullStage(const Device& device, const Json& settings) {
    const std::size_t cramped = settings.at("cramped_bytes");
    {
        Ballast ballast(device, 0);
        ClickSession session(device, settings);
        const Json onCpu = session.click(1);
        if (session.notices.empty()) throw Error("A model was loaded on a full GPU without a notice.");
        ballast.release();
        std::ignore = freeBytes(device);  // Gives it back to the driver, which needs some for each kernel's code.
        ClickSession again(device, settings);
        print({{"full_card",
                {{"notice", session.notices.front()}, {"clicks", onCpu}, {"clicks_with_room_again", again.click(3)}}}});
        if (!again.notices.empty()) throw Error(again.notices.front());
    }
    const Ballast ballast(device, cramped);
    TrainingJob job = jobFor(device, settings);
    job.yields = true;
    job.cases.resize(2);
    job.recipe.epochSteps = 2;
    Json warnings = Json::array();
    job.warn = [&](const std::string& warning) { warnings.push_back(warning); };
    const double loss = lossOfOneEpoch(std::move(job));
    print({{"cramped_trainer", {{"free_bytes", cramped}, {"warnings", warnings}, {"loss", loss}}}});
}

}  // namespace limn::learn
