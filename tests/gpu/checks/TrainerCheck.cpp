#include "tests/gpu/checks/TrainerCheck.h"

#include <unistd.h>

#include <format>
#include <iostream>

#include "engine/core/Error.h"
#include "engine/learn/Families.h"
#include "engine/learn/runtime/kernels/Kernel.h"
#include "engine/learn/training/Trainer.h"

namespace limn::learn {
namespace {

LabelledImage noisyBall(const TrainingCase& labelled) {
    const Grid grid{.size = {16, 16, 16}};
    LabelledImage made{{.grid = grid}, LabelMap(grid)};
    const int seed = std::stoi(labelled.id);
    for (std::size_t at = 0; at < grid.voxelCount(); ++at) {
        const VoxelIndex voxel = grid.voxelOf(at);
        made.truth.voxels[at] = vec(voxel.i - 6 - seed, voxel.j - 8, voxel.k - 7).length() < 4.5F ? 1 : 0;
        made.image.voxels.push_back(9 + 4.F * made.truth.voxels[at] + randomNormal(seed, at));
    }
    return made;
}

double scoreWith(const Device& device, const CacheSettings& cache) {
    Trainer trainer({.recipe = builtInRecipe("study"),
                     .parts = allParts(),
                     .device = device,
                     .labels = {{"ball", 1}},
                     .cases = {{"0", {}, {}}, {"3", {}, {}}, {"2", {}, {}, true}},
                     .epochs = 1,
                     .cache = cache,
                     .yields = true,
                     .deterministic = true,
                     .source = {noisyBall},
                     .warn = [](const std::string& warning) { throw Error(warning); },
                     .proceed = [](double /*share*/) { return true; }});
    trainer.runEpoch();
    return meanOf(trainer.scores()).value_or(DicePair{}).alone;
}

}  // namespace

void checkTrainer(const Device& device) {
    const std::filesystem::path folder =
        std::filesystem::temp_directory_path() / std::format("limn-check-{}", getpid());
    const double held = scoreWith(device, {});
    std::cout << std::format("An epoch reaches Dice {:.3f}\n", held);
    if (held < 0.8) throw Error("it has not learned");
    for (const std::uint64_t pinnedBytes : {1 << 30, 0}) {
        const double spilled = scoreWith(device, {.rate = 0, .pinnedBytes = pinnedBytes, .folder = folder});
        std::filesystem::remove_all(folder);
        if (spilled != held)
            throw Error(
                std::format("with its cases {} it reaches other scores", pinnedBytes > 0 ? "pinned" : "on disk"));
    }
}

}  // namespace limn::learn
