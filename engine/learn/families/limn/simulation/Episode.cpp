#include "engine/learn/families/limn/simulation/Episode.h"

#include <algorithm>
#include <cmath>

#include "engine/learn/families/limn/simulation/SimulatedUser.h"
#include "engine/learn/families/limn/simulation/WindowLoss.h"

namespace limn::learn {

Episode::Episode(std::shared_ptr<const Scene> scene, const Recipe& recipe, const Plan& plan, std::uint64_t seed)
    : recipe_(recipe),
      patch_(plan.patch),
      pointsOnly_(takesOnlyPoints(plan.architecture)),
      random_(seed),
      task_(std::move(scene), recipe.curriculum.damaged, random_),
      query_{task_.scene->scan, random_.chance(0.07F) ? Units::Unknown : task_.scene->units, task_.mask, Task::label} {
    prompt();
}

void Episode::prompt() {
    search_.reset();
    std::erase_if(query_.strokes, [&](const Stroke& stroke) { return task_.isWrong(stroke.voxels.front()); });
    if (query_.enclosure && !query_.enclosure->delimits()) query_.enclosure.reset();
    if (!drawPrompt(task_, query_, !pointsOnly_, random_)) return;
    ++prompts_;
    // Inside a large structure the look for a small one teaches little, so it is sometimes left out.
    const bool large = WindowPlacer(task_.grid(), {}).longestMm(task_.truthBox) > 20;
    search_.emplace(query_, Search::Settings{.patch = patch_,
                                             .shapes = {patch_},
                                             .follows = !pointsOnly_,
                                             .seeksSmall = !large || random_.chance(0.65F),
                                             .weighs = false});
}

// Outside training the last window may have any shape, and so be finer than a patch could be.
SamplingGrid Episode::varied(const SamplingGrid& window) {
    cropped_ = search_->refines() && random_.chance(0.25F);
    const float zoom =
        cropped_ ? random_.uniform(0.5F, 0.8F) : std::exp(random_.uniform(-0.12F, search_->refines() ? 0.2F : 0.3F));
    VoxelIndex centre;
    for (int axis = 0; axis < 3; ++axis) {
        const double index = (patch_[axis] - 1) / 2.0 + random_.within(cropped_ ? 9 : 3);
        centre[axis] = static_cast<int>(std::lround(window.position(axis, index)));
    }
    const WindowPlacer& placer = search_->placer();
    return placer.windowOn(Box::around(centre), zoom * placer.stepMm(window), patch_);
}

void Episode::writeInputs(std::span<float> inputs) {
    window_ = varied(search_->next().value());
    search_->writeInputs(window_, inputs);
}

std::array<PartSet, 3> Episode::meanings() const {
    PartSet whole = task_.truth, part = task_.truth;
    if (prompts_ == 1 && task_.labelBox.empty()) {
        for (const std::uint8_t one : task_.subject.whole) whole[one] = true;
        if (const std::uint8_t under = task_.partAt(query_.anchor); !query_.encloses && under != task_.subject.part) {
            part = {};
            part[under] = true;
        }
    }
    return {task_.truth, whole, part};
}

double Episode::learnFrom(std::span<float> logits, std::span<const float> inputs, float scale) {
    search_->take(logits);
    const double loss = turnIntoGradient(logits, inputs, truthOn(window_, *task_.scene, meanings()), query_.include,
                                         recipe_.clickEmphasis, scale);
    // The last, closer look is the easiest to learn.
    if (search_->next() && !cropped_ && !(search_->refines() && random_.chance(0.3F))) return loss;
    constexpr int mostPrompts = 12;
    if (cropped_ || prompts_ == mostPrompts || !random_.chance(recipe_.curriculum.continued)) {
        search_.reset();
        return loss;
    }
    task_.apply(search_->answer(), query_.include);
    if (!query_.encloses)
        for (const VoxelIndex voxel : query_.strokes.back().voxels)
            task_.mask.at(voxel) = query_.include ? Task::label : 0;
    prompt();
    return loss;
}

TrainingSample Episode::example() {
    const auto count = static_cast<std::size_t>(patch_.voxels());
    std::vector<float> inputs(static_cast<std::size_t>(Input::Count) * count);
    writeInputs(inputs);
    const auto channel = [&](Input input) {
        return std::span(inputs).subspan(static_cast<std::size_t>(input) * count, count);
    };
    const auto classes = [&](std::span<const float> shares) {
        std::vector<std::uint8_t> held(count);
        std::ranges::transform(shares, held.begin(), [](float share) { return share > 0.5F ? 1 : 0; });
        return held;
    };
    const double stepMm = search_->placer().stepMm(window_);
    TrainingSample sample{.grid = {.size = {patch_.x, patch_.y, patch_.z}, .spacingMm = {stepMm, stepMm, stepMm}},
                          .image = {channel(Input::CoarseContrast).begin(), channel(Input::CoarseContrast).end()},
                          .truth = classes(truthOn(window_, *task_.scene, meanings()).shares[0]),
                          .mask = classes(channel(Input::Mask))};
    if (const auto [x, y, z] = window_.nearest(query_.anchor); sample.grid.contains({x, y, z}))
        sample.clicks.push_back({{x, y, z}, query_.include ? 1 : 0});
    return sample;
}

}  // namespace limn::learn
