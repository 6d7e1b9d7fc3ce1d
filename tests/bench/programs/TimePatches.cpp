// Usage: TimePatches IMAGE LABEL PX PY PZ THREADS COUNT
// Draws patches of one MR case on the CPU, with the augmentations of tests/peers/torchio_queue.py, and prints the
// seconds a patch. The axes of the patch are upright.
#include <iostream>
#include <numbers>
#include <string>
#include <vector>

#include "engine/core/geometry/Orientation.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/volume/VolumeFiles.h"
#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/runtime/ChooseDevice.h"
#include "engine/learn/runtime/model/Inputs.h"
#include "engine/learn/training/TrainingJob.h"
#include "engine/learn/training/augmentation/Augmenter.h"
#include "engine/learn/training/cache/CaseCache.h"
#include "engine/learn/training/patches/CasePatches.h"
#include "tests/bench/programs/Program.h"

namespace limn::learn {
namespace {

constexpr float degree = std::numbers::pi_v<float> / 180;

// Every patch is both turned and warped, where the peer does one or the other.
constexpr Augmentation likeThePeer{.aimed = 2.F / 3,
                                   .mirrored = {0.5F, 0.5F, 0.5F},
                                   .resampled = 1,
                                   .turn = 15 * degree * std::numbers::sqrt3_v<float>,
                                   .logStretch = 0.2F,
                                   .warp = 0.07F,
                                   .motionMm = {0.3F, 10, 10},
                                   .motionTurn = 10 * degree * std::numbers::sqrt3_v<float>,
                                   .logGamma = {0.3F, -0.3F, 0.3F},
                                   .bias = {0.3F, 0.5F, 0.5F},
                                   .blurMm = {0.3F, 0.5F, 1},
                                   .coarseness = {0.3F, 1.1F, 2},
                                   .noise = {0.3F, 0, 0.2F}};

void measure(const Arguments& arguments) {
    const Image image = io::readImage(arguments.at(0));
    const TrainingJob job{.device = chooseDevice("cpu", std::stoi(arguments.at(5))),
                          .labels = {{"structure", 1}},
                          .source = {[&](const TrainingCase& /*only*/) {
                              return LabelledImage{image, io::readLabels(arguments.at(1), image)};
                          }},
                          .warn = [](const std::string& warning) { std::cerr << warning << '\n'; }};
    const Size3 size{std::stoi(arguments.at(2)), std::stoi(arguments.at(3)), std::stoi(arguments.at(4))};
    const Model model{
        {.labels = job.labels}, {foldedArchitecture(1, 2), size, Orientation(image.grid).uprightGrid().spacingMm}, {}};

    StageClock clock(job.device);
    CaseReader reader = job.reader();
    const CachedCase cached =
        CaseCache(reader, model, job.device, {.device = 1ULL << 40}).admit({}, clock).value().whole;
    if (cached.magnitudes().empty())
        throw std::runtime_error("The image is no MR magnitude, so some changes would be left out.");
    CasePatches patches(model, job.device, {.augmentation = likeThePeer});
    patches.add({}, cached);
    Augmenter augmenter(model.plan, 1, job.device);
    InputWriter writer(model.plan, job.device);
    const DeviceArray<float> patch(job.device, size.voxels()),
        inputs(job.device, model.plan.architecture.inputs() * size.voxels());
    const DeviceArray<std::uint8_t> parts(job.device, size.voxels());

    const int count = std::stoi(arguments.at(6));
    const double seconds = secondsFor([&] {
        for (int index = 0; index < count; ++index) {
            augmenter.cut(patches.next(clock), patch.data(), parts.data(), clock);
            writer.write({size, patch.data(), parts.data()}, inputs.data());  // Stands for the peer's one-hot labels.
        }
    });
    std::cout << seconds / count << '\n';
}

}  // namespace
}  // namespace limn::learn

int main(int argc, char** argv) { return limn::runProgram(argc, argv, limn::learn::measure); }
