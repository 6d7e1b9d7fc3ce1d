#include "engine/learn/training/augmentation/Augmenter.h"

#include <ATen/ops/fft_irfft.h>
#include <ATen/ops/fft_rfft.h>

#include <utility>

#include "engine/learn/runtime/device/Torch.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {
namespace {

// Cut at four deviations.
BlurAxis gaussian(BlurAxis blur, float sigma) {
    blur.reach = std::min(static_cast<int>(std::lround(4 * sigma)), BlurAxis::maxReach);
    float total = blur.weights[0] = 1;
    for (int away = 1; away <= blur.reach; ++away) {
        blur.weights[away] = std::exp(-0.5F * static_cast<float>(away * away) / (sigma * sigma));
        total += 2 * blur.weights[away];
    }
    for (float& weight : blur.weights) weight /= total;
    return blur;
}

// Gives `image` the first lines of its centred spectrum from one moved copy and the last from another, and keeps the
// real part. The centre stays its own, so the labels still fit. `moved` holds the two copies, and is used up.
// The choice of lines depends on one frequency alone, so the transforms along the other two axes would cancel. Keeping
// the real part averages each line with its mirror image, which leaves half of a copy's difference above its cut.
void mixInKSpace(const Device& device, const Motion& motion, Size3 size, int channels, float* moved, float* image) {
    const int lines = size[motion.axis], middle = lines / 2, along = -1 - motion.axis;
    const int begin = std::clamp(static_cast<int>(motion.begin * static_cast<float>(lines)), 1, middle);
    const int end = std::clamp(static_cast<int>(motion.end * static_cast<float>(lines)), middle + 1, lines);

    const at::Tensor still = viewOf(device, image, {channels, size.z, size.y, size.x});
    const at::Tensor differences = viewOf(device, moved, {2, channels, size.z, size.y, size.x}).sub_(still);
    const at::Tensor spectra = at::fft_rfft(differences, std::nullopt, along);
    const at::Tensor before = spectra.select(0, 0), after = spectra.select(0, 1);
    before.narrow(along, 0, middle - begin + 1).zero_();
    after.narrow(along, 0, end - middle).zero_();
    // Of an even number of lines, the very first is its own mirror image.
    if (lines % 2 == 0) after.select(along, middle).copy_(before.select(along, middle));
    still.add_(at::fft_irfft(before.add_(after), lines, along), 0.5);
}

}  // namespace

Augmenter::Augmenter(const Plan& plan, int imageChannels, Device device)
    : size_(plan.patch),
      channels_(imageChannels),
      device_(std::move(device)),
      spare_(device_, 2 * size_.voxels() * channels_) {}

void Augmenter::cut(const Framing& framing, float* image, std::uint8_t* parts, StageClock& clock) {
    const auto sample = [&](Vec3 origin, const Axes& axes, const Shading& shading, float* to) {
        launch(device_, SamplePatch{framing.box.value_or(framing.source->view()), size_, origin, axes, framing.warp,
                                    shading, to, parts, framing.boxCorner});
    };
    const Artefacts& artefacts = framing.artefacts;
    if (!artefacts.any()) {
        clock.enter(Stage::Augment, Work::resampling);
        sample(framing.origin, framing.axes, framing.shading, image);
        return;
    }

    // The unmoved patch comes last, so that its parts are the ones that stay.
    for (int pose = 0; pose < 2 && artefacts.motion; ++pose) {
        clock.enter(Stage::Augment, "motion");
        const auto& [origin, axes] = artefacts.motion->poses[pose];
        sample(origin, axes, {}, spare_.data() + pose * size_.voxels() * channels_);
    }
    clock.enter(Stage::Augment, Work::resampling);
    sample(framing.origin, framing.axes, {}, image);
    if (artefacts.motion) {
        clock.enter(Stage::Augment, "motion");
        mixInKSpace(device_, *artefacts.motion, size_, channels_, spare_.data(), image);
    }
    if (!artefacts.tones.empty()) clock.enter(Stage::Augment, "gamma and bias field");
    changeTones(framing, image);
    filter(artefacts, image, clock);
    clock.enter(Stage::Augment, "scale, shift and noise");
    launch(device_, ShadePatch{size_, channels_, framing.shading, image});
}

void Augmenter::changeTones(const Framing& framing, float* image) const {
    const Vec3 middle = framing.source->view().size.centre();
    const Vec3 scale{1 / greater(middle.x, 0.5F), 1 / greater(middle.y, 0.5F), 1 / greater(middle.z, 0.5F)};
    const Axes axes{framing.axes.x * scale, framing.axes.y * scale, framing.axes.z * scale};
    for (const Tone& tone : framing.artefacts.tones) {
        launch(device_, ChangeTone{size_, (framing.origin - middle) * scale, axes, tone, image});
        image += size_.voxels();
    }
}

void Augmenter::filter(const Artefacts& artefacts, float* image, StageClock& clock) const {
    float *from = image, *to = spare_.data();
    for (int axis = 0; axis < 3; ++axis) {
        const BlurAxis blur = gaussian({from, to, size_, channels_, axis, 0, {}}, artefacts.blur[axis]);
        if (blur.reach == 0) continue;
        clock.enter(Stage::Augment, "blur");
        launch(device_, blur);
        std::swap(from, to);
    }
    if (artefacts.coarseness > 1) {
        clock.enter(Stage::Augment, "anisotropy");
        launch(device_, CoarsenAxis{from, to, size_, channels_, artefacts.coarseAxis, artefacts.coarseness});
        std::swap(from, to);
    }
    if (from != image) copyBytes(device_, image, from, sizeof(float) * channels_ * size_.voxels());
}

}  // namespace limn::learn
