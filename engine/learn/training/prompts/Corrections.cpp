#include "engine/learn/training/prompts/Corrections.h"

#include "engine/learn/runtime/data/Pieces.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/training/prompts/ClickSimulator.h"

namespace limn::learn {
namespace {

/// Carries out the last of the clicks, in one window around it. `volume.parts` is the mask's copy on the device.
void applyLastClick(Predictor& predictor, Size3 patch, const Device& device, const VolumeView& volume,
                    std::vector<Click> clicks, std::vector<std::uint8_t>& mask) {
    const Size3 at{clicks.back().x, clicks.back().y, clicks.back().z};
    Size3 size, corner;
    for (int axis = 0; axis < 3; ++axis) {
        size[axis] = std::min(volume.size[axis], predictor.windowFor(volume.size[axis], patch[axis]));
        corner[axis] = std::clamp(at[axis] - size[axis] / 2, 0, volume.size[axis] - size[axis]);
    }
    const auto voxels = static_cast<std::size_t>(size.voxels());
    const DeviceArray<std::int16_t> image(device, volume.channels * voxels);
    const DeviceArray<std::uint8_t> parts(device, voxels);
    launch(device, CopyBox{volume, corner, size, image.data(), parts.data()});
    for (Click& click : clicks) click = {click.x - corner.x, click.y - corner.y, click.z - corner.z, click.target};

    const Click& last = clicks.back();
    const bool includes = last.target != 0;
    const int label = includes ? last.target : mask[volume.size.offset(at.x, at.y, at.z)];
    const std::vector<float> margin =
        predictor.marginOf(label, {image.data(), parts.data(), size, volume.channels}, clicks);
    std::vector<std::uint8_t> changes = parts.download();
    for (std::size_t voxel = 0; voxel < voxels; ++voxel)
        changes[voxel] = (changes[voxel] == label) != includes && (margin[voxel] > 0) == includes ? 1 : 0;
    changes[size.offset(last.x, last.y, last.z)] = 1;
    for (const Size3 voxel : takePiece(changes, size, {last.x, last.y, last.z}))
        mask[volume.size.offset(voxel.x + corner.x, voxel.y + corner.y, voxel.z + corner.z)] =
            static_cast<std::uint8_t>(last.target);
}

}  // namespace

void correctWithClicks(Predictor& predictor, const Plan& plan, const Device& device, VolumeView image,
                       const std::vector<std::uint8_t>& truth, int count, std::vector<std::uint8_t>& mask) {
    const DeviceArray<std::uint8_t> truthThere(device, truth);
    DeviceArray<std::uint8_t> maskThere(device, mask.size());
    const DeviceArray<Click> drawn(device, 1);
    image.parts = maskThere.data();
    ClickSimulator user(device, image.size, plan.spacing());
    for (std::vector<Click> clicks; std::ssize(clicks) < count;) {
        maskThere.upload(mask);
        const ClickSimulator::Draw next{ClickSimulator::careful, static_cast<std::uint32_t>(clicks.size()),
                                        drawn.data()};
        const std::vector<ClickSimulator::Sample> alone{{truthThere.data(), maskThere.data(), {next}}};
        user.measure(alone);
        user.draw(alone);
        if (clicks.emplace_back(drawn.download()[0]).target == Click::none) return;
        applyLastClick(predictor, plan.patch, device, image, clicks, mask);
    }
}

}  // namespace limn::learn
