#include "engine/learn/training/step/Learner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/core/Error.h"
#include "engine/learn/runtime/device/Runtime.h"
#include "engine/learn/runtime/kernels/Logits.h"

namespace limn::learn {

Learner::Learner(const Model& model, const Recipe& recipe, const Device& device, std::uint64_t seed,
                 std::shared_ptr<ProcessGroup> group)
    : plan_(model.plan),
      recipe_(recipe),
      device_(device),
      seed_(seed),
      group_(std::move(group)),
      sampler_(plan_, model.info.imageChannels, curriculumFor(plan_, recipe), recipe.batch, device, seed),
      inputWriter_(plan_, device),
      network_(plan_.architecture, device),
      loss_(device, plan_.regions.empty() ? plan_.patch : Size3{}, plan_.architecture.classes, recipe.clickEmphasis),
      optimiser_(plan_.architecture, model.weights, device, needsLossScaling(device), recipe.method),
      buckets_(plan_.architecture.graph(), *group_, optimiser_.gradient()),
      inputs_(device, plan_.patch.voxels() * plan_.architecture.inputs() * recipe.batch),
      logits_(device, plan_.patch.voxels() * plan_.architecture.outputs() * recipe.batch),
      average_(device, model.weights) {
    if (!plan_.regions.empty()) regionLoss_.emplace(device, plan_.patch, plan_.regions, recipe.batch);
    if (const auto make = plan_.architecture.prompts->inStepClicks)
        inStepClicks_ = make(device, plan_.patch, plan_.architecture.classes);
}

void Learner::step(PatchSource& source, float pace, StageClock& clock) {
    Random random(seed_ + 2, steps_);
    const bool clicksInStep = inStepClicks_ && random.chance(recipe_.inStepClickChance);
    network_.setWeights(optimiser_.weights().data());
    std::vector<Interaction> batch = sampler_.nextBatch(source, clock);
    for (int sample = 0; sample < recipe_.batch; ++sample) {
        const SampleView view =
            clicksInStep ? withInStepClicks(batch[sample], sample, random, clock) : batch[sample].view();
        clock.enter(Stage::Clicks, Work::stamping);
        inputWriter_.write(view, inputsOf(sample));
    }

    clock.enter(Stage::Forward);
    network_.forward(inputs_.data(), recipe_.batch, plan_.patch, logits_.data());
    turnLogitsIntoGradient(batch);
    for (Interaction& interaction : batch) sampler_.giveBack(std::move(interaction));
    descend(pace, clock);
}

void Learner::step(SampleStream& source, float pace, StageClock& clock) {
    const bool copies = device_.isCuda();
    onHost_.resize(copies ? inputs_.size() : 0);
    const std::span inputs(copies ? onHost_.data() : inputs_.data(), inputs_.size());
    const std::span logits(copies ? onHost_.data() : logits_.data(), logits_.size());
    network_.setWeights(optimiser_.weights().data());
    source.writeBatch(inputs, clock);
    clock.enter(Stage::Transfer);
    if (copies) uploadBytes(device_, inputs_.data(), inputs.data(), inputs.size_bytes());

    clock.enter(Stage::Forward);
    network_.forward(inputs_.data(), recipe_.batch, plan_.patch, logits_.data());
    if (copies) downloadBytes(device_, logits.data(), logits_.data(), logits.size_bytes());
    float lossScale = 1;
    downloadBytes(device_, &lossScale, optimiser_.lossScale(), sizeof lossScale);
    const float share = 1 / static_cast<float>(group_->size());
    lossOnHost_ += share * source.turnLogitsIntoGradient(logits, share * lossScale, clock);
    if (copies) uploadBytes(device_, logits_.data(), logits.data(), logits.size_bytes());
    descend(pace, clock);
}

void Learner::descend(float pace, StageClock& clock) {
    clock.enter(Stage::Backward);
    network_.backward(logits_.data(), optimiser_.gradient(),
                      [this](std::int64_t first, std::int64_t count) { buckets_.finished(first, count); });
    if (group_->size() > 1) clock.enter(Stage::Sync);
    buckets_.wait();

    clock.enter(Stage::Optimizer);
    optimiser_.step({recipe_.rates.muon * pace, recipe_.rates.others * pace, recipe_.rates.decay});
    // Early on the weights improve too quickly for a long memory.
    const float memory = std::min(recipe_.averageSteps, 1 + static_cast<float>(steps_++) / 10);
    launch(device_, AverageStep{average_.data(), optimiser_.weights().data(), {std::ssize(average_)}, 1 / memory});
}

float* Learner::inputsOf(int sample) const {
    return inputs_.data() + plan_.patch.voxels() * plan_.architecture.inputs() * sample;
}

SampleView Learner::withInStepClicks(Interaction& interaction, int sample, Random& random, StageClock& clock) {
    const auto view = [&] {
        return SampleView{interaction.size, interaction.image.data(), nullptr, inStepClicks_->clicks().data(),
                          inStepClicks_->count()};
    };
    clock.enter(Stage::Clicks, "draw clicks");
    inStepClicks_->start(interaction.truth.data(), random);
    inputWriter_.write(view(), inputsOf(sample));
    clock.enter(Stage::Forward);
    network_.predict(inputsOf(sample), 1, plan_.patch, logits_.data());
    clock.enter(Stage::Clicks, "draw clicks");
    launch(
        device_,
        PickBestClass{{logits_.data(), plan_.patch, plan_.architecture.classes}, plan_.patch, interaction.mask.data()});
    inStepClicks_->correct(interaction.truth.data(), interaction.mask.data(), random);
    return view();
}

// Each rank's loss counts for its share, so that the sum of their gradients is the mean.
void Learner::turnLogitsIntoGradient(const std::vector<Interaction>& batch) {
    const float share = 1 / static_cast<float>(group_->size());
    if (regionLoss_) {
        std::vector<RegionLoss::Sample> samples(batch.size());
        std::ranges::transform(batch, samples.begin(), [](const Interaction& interaction) {
            return RegionLoss::Sample{interaction.truth.data(), interaction.unannotated};
        });
        return regionLoss_->add(logits_.data(), samples, share, optimiser_.lossScale(), loss_.total());
    }
    const Architecture& architecture = plan_.architecture;
    const std::int64_t voxels = plan_.patch.voxels();
    for (int sample = 0; sample < recipe_.batch; ++sample) {
        const Interaction& interaction = batch[sample];
        const float* guidance = inputsOf(sample) + voxels * architecture.imageInputs;
        loss_.add(logits_.data() + voxels * architecture.classes * sample, interaction.truth.data(),
                  architecture.prompts->showsMask && plan_.pipeline.empty() ? guidance : nullptr,
                  share / static_cast<float>(recipe_.batch), optimiser_.lossScale(), interaction.mask.data(),
                  interaction.unannotated);
    }
}

double Learner::takeLoss() {
    const double loss = group_->sum({loss_.take() + std::exchange(lossOnHost_, 0)})[0];
    if (!std::isfinite(loss) || optimiser_.diverged())
        throw Error("Training has diverged: the loss or its gradient is no longer a number.");
    return loss;
}

void Learner::takeFirstRanksWeights() {
    for (float* weights : {optimiser_.weights().data(), average_.data()}) group_->spread(weights, std::ssize(average_));
}

Optimiser::State Learner::state() const {
    PackedNumbers numbers;
    numbers.put(steps_);
    sampler_.save(numbers);
    Optimiser::State state = optimiser_.state();
    state["average"] = average_.download();
    state["episodes"] = numbers.floats();
    return state;
}

void Learner::restore(Optimiser::State state, const std::function<Framing(std::int64_t)>& again, StageClock& clock) {
    optimiser_.restore(state);
    if (state["average"].size() != average_.size()) throw Error("it holds no running average for this network");
    average_.upload(state["average"]);
    PackedNumbers numbers(std::move(state["episodes"]));
    steps_ = numbers.take<std::int64_t>();
    sampler_.restore(numbers, again, clock);
}

}  // namespace limn::learn
