#include "engine/learn/training/Samples.h"

namespace limn::learn {

std::vector<TrainingSample> drawSamples(PatchSource& source, const Model& model, Curriculum curriculum,
                                        const TrainingJob& job, int count) {
    curriculum.automatic /= 4;
    InteractionSampler episodes(model.plan, model.info.imageChannels, curriculum, 1, job.device, job.seed);
    StageClock clock(job.device);
    std::vector<TrainingSample> samples;
    while (std::ssize(samples) < count) {
        const Episode episode = std::move(episodes.nextBatch(source, clock).front());
        TrainingSample& sample = samples.emplace_back();
        sample.grid.size = {episode.size.x, episode.size.y, episode.size.z};
        sample.grid.spacingMm = model.plan.spacingMm;
        sample.image = episode.image.download();
        sample.image.resize(episode.size.voxels());
        sample.truth = episode.truth.download();
        std::ranges::replace(sample.truth, outsideScan, 0);
        sample.mask = episode.mask.download();
        std::vector<Click> clicks = episode.clicks.download();
        clicks.resize(episode.clickCount);
        for (const Click& click : clicks)
            if (click.target != Click::none) sample.clicks.push_back({{click.x, click.y, click.z}, click.target});
    }
    return samples;
}

}  // namespace limn::learn
