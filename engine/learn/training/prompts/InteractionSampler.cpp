#include "engine/learn/training/prompts/InteractionSampler.h"

#include <cmath>
#include <optional>
#include <span>
#include <utility>

#include "engine/learn/runtime/kernels/Damage.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {
namespace {

constexpr std::size_t poolSize = 24;

float volumeOf(const Axes& axes) { return axes.x.dot(axes.y.cross(axes.z)); }

// A random voxel of the subject's outline that lies in the patch, if a few tries find one. The warp is left out.
std::optional<Vec3> onOutline(const Framing& framing, Size3 size, Random& random) {
    const Axes& axes = framing.axes;
    const Axes inverse{axes.y.cross(axes.z), axes.z.cross(axes.x), axes.x.cross(axes.y)};
    for (int attempt = 0; attempt < 16 && framing.subject != nullptr && !framing.subject->outline.empty(); ++attempt) {
        const Vec3 point =
            inverse.project(random.pick(framing.subject->outline) - framing.origin) * (1 / volumeOf(axes));
        const Vec3 away = point - size.centre(), half = size.centre();
        if (std::abs(away.x) < half.x && std::abs(away.y) < half.y && std::abs(away.z) < half.z) return point;
    }
    return std::nullopt;
}

// Of a ball with the subject's volume, in the patch's voxels.
float radiusOf(const Framing& framing) {
    if (framing.subject == nullptr) return 4;
    return 0.62F * std::cbrt(static_cast<float>(framing.subject->voxels) / std::abs(volumeOf(framing.axes)));
}

Blot drawBlot(Vec3 outline, float subjectRadius, std::uint8_t subject, bool gross, Random& random) {
    const float radius =
        gross ? random.uniform(10, 28) : std::max(2.F, std::min(subjectRadius, 20.F) * random.logUniform(0.25F, 1.2F));
    const bool adds = random.chance(gross ? 0.75F : 0.5F), leaks = adds && random.chance(gross ? 0.75F : 0.5F);
    const Axes turn = random.rotation();
    const float stretch = random.chance(0.3F) ? 0 : 0.5F, size = leaks && !gross ? 1.6F * radius : radius;
    const auto axis = [&](Vec3 along) { return along * (std::exp(random.within(stretch)) / size); };
    const Vec3 away = random.direction();
    return {outline + away * random.uniform(0, 0.8F * radius),
            {axis(turn.x), axis(turn.y), axis(turn.z)},
            adds ? subject : std::uint8_t{0},
            leaks ? (gross ? Blot::Reach::AllParts : Blot::Reach::OnePart) : Blot::Reach::Anywhere};
}

}  // namespace

InteractionSampler::InteractionSampler(const Plan& plan, int imageChannels, Curriculum curriculum, int batch,
                                       const Device& device, std::uint64_t seed)
    : plan_(plan),
      imageChannels_(imageChannels),
      curriculum_(curriculum),
      batch_(batch),
      device_(device),
      seed_(seed),
      augmenter_(plan, imageChannels, device),
      simulator_(device, plan.patch, plan.spacing(), batch),
      parts_(device, plan.patch.voxels()) {}

std::vector<Interaction> InteractionSampler::nextBatch(PatchSource& source, StageClock& clock) {
    std::vector<Interaction> batch;
    Clicking clicking;
    while (batch.size() < batch_) {
        random_ = Random(seed_ + 1, served_++);
        batch.push_back(waiting_.size() < poolSize ? start(source.next(clock), clicking, clock)
                                                   : carryOn(batch.size(), clicking));
    }
    if (clicking.samples.empty()) return batch;
    clock.enter(Stage::Clicks, "distance transform");
    simulator_.measure(clicking.samples);
    clock.enter(Stage::Clicks, "draw clicks");
    simulator_.draw(clicking.samples);
    for (const std::size_t place : clicking.forgetting) batch[place].mask.zero();
    return batch;
}

Interaction InteractionSampler::carryOn(std::size_t place, Clicking& clicking) {
    std::swap(random_.pick(waiting_), waiting_.back());
    Interaction interaction = std::move(waiting_.back());
    waiting_.pop_back();
    addClicks(interaction, random_.chance(0.3F) ? random_.integer(2, 4) : 1, clicking);
    if (random_.chance(curriculum_.forgotten)) clicking.forgetting.push_back(place);
    return interaction;
}

void InteractionSampler::giveBack(Interaction interaction) {
    const bool continues = interaction.clickCount < Interaction::maxClicks && random_.chance(curriculum_.continued);
    (continues ? waiting_ : spare_).push_back(std::move(interaction));
}

void InteractionSampler::save(PackedNumbers& numbers) const {
    numbers.put(served_);
    numbers.put(waiting_.size());
    for (const Interaction& interaction : waiting_) {
        numbers.put(interaction.serial);
        numbers.put(interaction.clickCount);
        const std::vector<Click> clicks = interaction.clicks.download();
        for (const Click& click : std::span(clicks).first(interaction.clickCount))
            for (const int number : {click.x, click.y, click.z, click.target - Click::none}) numbers.put(number);
        const std::vector<std::uint8_t> mask = interaction.mask.download();
        for (auto run = mask.begin(); run != mask.end();) {
            const auto end = std::find_if(run, mask.end(), [&](std::uint8_t value) { return value != *run; });
            numbers.put(*run);
            numbers.put(end - std::exchange(run, end));
        }
    }
}

void InteractionSampler::restore(PackedNumbers& numbers, const std::function<Framing(std::int64_t)>& again,
                                 StageClock& clock) {
    served_ = numbers.take();
    const Size3 size = plan_.patch;
    const int classes = plan_.architecture.classes;
    for (std::size_t left = again ? numbers.take(2 * poolSize) : 0; left > 0; --left) {
        Interaction& interaction = waiting_.emplace_back(cut(again(numbers.take<std::int64_t>()), clock));
        std::vector<Click> clicks(interaction.clickCount = numbers.take(Interaction::maxClicks));
        for (Click& click : clicks)
            click = {numbers.take(size.x - 1), numbers.take(size.y - 1), numbers.take(size.z - 1),
                     numbers.take(classes) + Click::none};
        interaction.clicks.upload(clicks);
        std::vector<std::uint8_t> mask;
        while (mask.size() < interaction.mask.size()) {
            const auto value = numbers.take(static_cast<std::uint8_t>(classes - 1));
            mask.insert(mask.end(), numbers.take(interaction.mask.size() - mask.size()), value);
        }
        interaction.mask.upload(mask);
    }
}

Interaction InteractionSampler::cut(const Framing& framing, StageClock& clock) {
    clock.enter(Stage::Augment);
    const Size3 size = plan_.patch;
    const auto voxels = static_cast<std::size_t>(size.voxels());
    if (spare_.empty())
        spare_.push_back({size,
                          {device_, imageChannels_ * voxels},
                          {device_, voxels},
                          {device_, voxels},
                          {device_, std::size_t{Interaction::maxClicks}}});
    Interaction interaction = std::move(spare_.back());
    spare_.pop_back();
    interaction.clickCount = 0;
    interaction.serial = framing.serial;
    interaction.unannotated = framing.unannotated;
    augmenter_.cut(framing, interaction.image.data(), parts_.data(), clock);
    launch(device_, ClassifyParts{parts_.data(), size, framing.classOf, interaction.truth.data()});
    return interaction;
}

Interaction InteractionSampler::start(const Framing& framing, Clicking& clicking, StageClock& clock) {
    Interaction interaction = cut(framing, clock);
    clock.enter(Stage::Clicks, "damage masks");
    interaction.mask.zero();
    float draw = random_.uniform();
    const auto is = [&](float share) { return (draw -= share) < 0; };
    if (is(curriculum_.automatic)) return interaction;
    if (is(curriculum_.rough)) {
        damage(interaction, framing, true);
        return interaction;
    }
    if (is(curriculum_.damaged)) damage(interaction, framing, false);
    addClicks(interaction, random_.chance(0.15F) ? random_.integer(2, 4) : 1, clicking);
    if (random_.chance(0.15F)) addHints(interaction, framing);
    return interaction;
}

void InteractionSampler::damage(Interaction& interaction, const Framing& framing, bool gently) {
    const float radius = radiusOf(framing), slip = std::clamp(radius / 6, 1.F, 2.5F);
    const std::uint8_t subject = framing.subject == nullptr ? 1 : framing.classOf[framing.subject->part];
    const bool moves = gently || random_.chance(curriculum_.slipped);
    const float wavelength = random_.logUniform(12, 50);
    const Vec3 smear = random_.direction();
    DamageMask kernel{
        .truth = interaction.truth.data(),
        .parts = parts_.data(),
        .size = interaction.size,
        .warp = random_.warp(moves ? random_.uniform(0.5F, 1.3F) * slip : 0, wavelength),
        .smear = smear * (moves && random_.chance(0.5F) ? random_.uniform(0, 0.7F * slip) : 0),
        .thicken = random_.chance(0.5F),
        .drop = !gently && plan_.architecture.classes > 2 && random_.chance(0.1F) ? subject : std::uint8_t{0},
        .blots = {},
        .blotCount = 0,
        .blotWarp = random_.warp(random_.chance(0.7F) ? random_.uniform(0, 3) : 0, 16),
        .mask = interaction.mask.data()};
    for (int left = gently ? 0 : random_.integer(moves ? 0 : 1, 3); left > 0; --left)
        if (const std::optional<Vec3> point = onOutline(framing, interaction.size, random_))
            kernel.blots[kernel.blotCount++] =
                drawBlot(*point, radius, subject, random_.chance(curriculum_.gross), random_);
    launch(device_, kernel);
}

void InteractionSampler::addClicks(Interaction& interaction, int count, Clicking& clicking) {
    ClickSimulator::Sample sample{interaction.truth.data(), interaction.mask.data(), {}};
    for (; count > 0 && interaction.clickCount < Interaction::maxClicks; --count) {
        // A careful user clicks the deepest error, and a hurried one almost any.
        const float sharpness = random_.chance(0.4F) ? random_.uniform(1, 4) : ClickSimulator::careful;
        sample.draws.push_back({sharpness, random_.bits(), interaction.clicks.data() + interaction.clickCount++});
    }
    clicking.samples.push_back(std::move(sample));
}

void InteractionSampler::addHints(Interaction& interaction, const Framing& framing) {
    for (int left = random_.integer(2, 10); left > 0 && interaction.clickCount < Interaction::maxClicks; --left)
        if (const std::optional<Vec3> point = onOutline(framing, interaction.size, random_)) {
            const Vec3 at = *point + random_.inCube(4);
            const auto index = [&](int axis) {
                return std::clamp(static_cast<int>(std::lround(at[axis])), 0, interaction.size[axis] - 1);
            };
            launch(device_, PlaceClick{interaction.truth.data(), interaction.size, index(0), index(1), index(2),
                                       interaction.clicks.data() + interaction.clickCount++});
        }
}

}  // namespace limn::learn
