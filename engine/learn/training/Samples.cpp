#include "engine/learn/training/Samples.h"

namespace limn::learn {

std::vector<TrainingSample> drawSamples(PatchSource& source, const Model& model, Curriculum curriculum,
                                        const TrainingJob& job, int count) {
    curriculum.automatic /= 4;
    InteractionSampler sampler(model.plan, model.info.imageChannels, curriculum, 1, job.device, job.seed);
    StageClock clock(job.device);
    std::vector<TrainingSample> samples;
    while (std::ssize(samples) < count) {
        const Interaction interaction = std::move(sampler.nextBatch(source, clock).front());
        TrainingSample& sample = samples.emplace_back();
        sample.grid.size = {interaction.size.x, interaction.size.y, interaction.size.z};
        sample.grid.spacingMm = model.plan.spacingMm;
        sample.image = interaction.image.download();
        sample.image.resize(interaction.size.voxels());
        sample.truth = interaction.truth.download();
        std::ranges::replace(sample.truth, outsideScan, 0);
        sample.mask = interaction.mask.download();
        std::vector<Click> clicks = interaction.clicks.download();
        clicks.resize(interaction.clickCount);
        for (const Click& click : clicks)
            if (click.target != Click::none) sample.clicks.push_back({{click.x, click.y, click.z}, click.target});
    }
    return samples;
}

}  // namespace limn::learn
