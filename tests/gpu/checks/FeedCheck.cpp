#include "tests/gpu/checks/FeedCheck.h"

#include <format>

#include "engine/core/Error.h"
#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/training/TrainingJob.h"
#include "engine/learn/training/augmentation/Augmenter.h"
#include "engine/learn/training/cache/CaseCache.h"
#include "engine/learn/training/patches/CasePatches.h"

namespace limn::learn {
namespace {

LabelledImage waves(const TrainingCase& /*only*/) {
    const Grid grid{.size = {60, 50, 40}};
    LabelledImage made{{.grid = grid}, LabelMap(grid)};
    for (std::size_t offset = 0; offset < grid.voxelCount(); ++offset) {
        const VoxelIndex at = grid.voxelOf(offset);
        made.image.voxels.push_back(static_cast<float>(2 + std::sin(0.3 * at.i + 0.2 * at.j) * std::cos(0.4 * at.k)));
    }
    return made;
}

// Nothing is read back until the end, so that a box which is replaced too early would show.
std::vector<float> patchesFrom(const Device& device, CacheRoom room, Tier tier) {
    const TrainingJob job{.device = device,
                          .labels = {{"none", 1}},
                          .cache = {.folder = std::filesystem::temp_directory_path()},
                          .source = {waves}};
    const Model model{{.labels = job.labels}, {foldedArchitecture(1, 2), {24, 16, 16}}, {}};
    StageClock clock(device);
    CaseReader reader = job.reader();
    const CachedCase cached = CaseCache(reader, model, device, room).admit({}, clock).value().whole;
    if (cached.tier() != tier) throw Error("a case went to another tier than the one with room");

    Augmentation often = augmentationFor(model.plan);
    often.motionMm.chance = often.blurMm.chance = often.coarseness.chance = 0.5F;
    CasePatches patches(model, device, {.augmentation = often});
    patches.add({}, cached);
    Augmenter augmenter(model.plan, 1, device);
    constexpr int count = 40;
    const std::int64_t voxels = model.plan.patch.voxels();
    const DeviceArray<float> images(device, count * voxels);
    const DeviceArray<std::uint8_t> parts(device, voxels);
    for (int index = 0; index < count; ++index)
        augmenter.cut(patches.next(clock), images.data() + index * voxels, parts.data(), clock);
    return images.download();
}

}  // namespace

void checkFeeding(const Device& device, const Device& reference) {
    constexpr std::uint64_t plenty = 1'000'000'000;
    const std::vector<float> found = patchesFrom(device, {.device = plenty}, Tier::Device);
    if (patchesFrom(device, {.pinned = plenty}, Tier::Pinned) != found)
        throw Error("a pinned case gives other patches");
    if (patchesFrom(device, {}, Tier::Disk) != found) throw Error("a case on the disk gives other patches");

    const std::vector<float> expected = patchesFrom(reference, {.device = plenty}, Tier::Device);
    for (std::size_t at = 0; at < found.size(); ++at)
        if (!(std::abs(found[at] - expected[at]) < 1e-3))
            throw Error(std::format("an augmented patch has {} in place of {}", found[at], expected[at]));
}

}  // namespace limn::learn
