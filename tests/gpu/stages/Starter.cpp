#include "engine/core/training/TrainingJson.h"
#include "engine/learn/Families.h"
#include "tests/gpu/anatomies/AnatomyFile.h"
#include "tests/gpu/stages/Stages.h"

namespace limn::learn {

void starterStage(const Device& device, const Json& settings) {
    using Clock = std::chrono::steady_clock;
    const auto end = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                        std::chrono::duration<double>(settings.at("seconds").get<double>()));
    TrainingJob job{.recipe = builtInRecipe("starter"), .parts = allParts(), .device = device};
    job.seed = settings.at("seed");
    job.startFrom = settings.value("init", "");
    job.resumeFrom = settings.value("resume", "");
    job.anatomies = [&] { return readAnatomies(settings.at("anatomies").get<std::string>()); };
    job.warn = [](const std::string& warning) { print({{"warning", warning}}); };
    // A schedule of epochs may take several runs, so the time only stops it.
    if (settings.contains("epochs"))
        job.epochs = settings["epochs"].get<int>();
    else
        job.deadline = end;
    job.proceed = [end, fitted = !job.epochs](double /*share*/) { return fitted || Clock::now() < end; };

    Trainer trainer(std::move(job));
    print({{"plan", trainer.summary()}, {"device", device.name}, {"steps_done", trainer.info().steps}});
    const std::string out = settings.at("out");
    const auto save = [&] {
        trainer.saveModel(out);
        trainer.saveCheckpoint(out + ".checkpoint");
    };
    runEpochs(trainer, {.save = save, .report = [](const EpochReport& epoch) { print(packEpoch(epoch)); }});
    print({{"steps_done", trainer.info().steps}, {"finished", !trainer.stopped()}});
}

}  // namespace limn::learn
