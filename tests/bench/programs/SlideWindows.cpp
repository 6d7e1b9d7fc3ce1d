// Usage: SlideWindows MODEL FOLDER X Y Z ROI_X ROI_Y ROI_Z OVERLAP gaussian|constant THREADS MODE [BATCH]
// Runs a model over FOLDER/image (16-bit fixed point, x fastest) with zero padding, and prints the seconds, the
// batch and the number of windows.
// MODE is `fixed` (keep to BATCH), `measured` (BATCH, if given, is the bound), or `logits`, which is `measured` and
// writes FOLDER/logits (floats, class after class). The others keep each voxel's best class, as validation does.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "engine/core/Error.h"
#include "engine/learn/Families.h"
#include "engine/learn/runtime/ChooseDevice.h"
#include "engine/learn/runtime/inference/Predictor.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "tests/bench/programs/Program.h"

namespace limn::learn {
namespace {

void measure(const Arguments& arguments) {
    const auto number = [&](std::size_t index) { return std::stoi(arguments.at(index)); };
    const Model model = readModel(arguments.at(0));
    const std::filesystem::path folder = arguments.at(1);
    const Size3 size{number(2), number(3), number(4)}, window{number(5), number(6), number(7)};
    const Tiling tiling = Tiling::stepped(size, window, std::stod(arguments.at(8)),
                                          arguments.at(9) == "gaussian" ? Blend::Gaussian : Blend::Constant);
    const Device device = chooseDevice("cpu", number(10));
    const std::string& mode = arguments.at(11);

    std::vector<std::int16_t> image(model.info.imageChannels * size.voxels());
    if (!std::ifstream(folder / "image", std::ios::binary)
             .read(reinterpret_cast<char*>(image.data()), std::ssize(image) * 2))
        throw Error(folder / "image", "is missing or too short.");
    Predictor predictor(model, device,
                        {.largestBatch = arguments.size() > 12 ? std::optional(number(12)) : std::nullopt});
    WindowNetwork network = predictor.windowNetwork();
    network.padding = Padding::Zero;
    std::vector<float> logits(mode == "logits" ? network.classes * size.voxels() : 0);
    std::vector<std::uint8_t> classes(size.voxels());

    int batch = 0;
    const double seconds = secondsFor([&] {
        BatchTuner tuner = mode == "fixed" ? BatchTuner::fixed(number(12)) : predictor.tunerFor(window);
        slideWindows(device, {image.data(), nullptr, size, model.info.imageChannels}, tiling, network, tuner,
                     [&](const Slab& slab) {
                         launch(device, PickBestClass{slab, size, classes.data()});
                         for (int target = 0; target < network.classes && !logits.empty(); ++target)
                             for (int row = 0; row < slab.size.rows(); ++row)
                                 std::copy_n(slab.row(target, row), size.x,
                                             &logits[target * size.voxels() + slab.placeOf(row, size)]);
                     });
        batch = tuner.best();
    });
    std::cout << seconds << ' ' << batch << ' ' << tiling.count() << '\n';
    if (!logits.empty())
        std::ofstream(folder / "logits", std::ios::binary)
            .write(reinterpret_cast<const char*>(logits.data()), std::ssize(logits) * 4);
}

}  // namespace
}  // namespace limn::learn

int main(int argc, char** argv) { return limn::runProgram(argc, argv, limn::learn::measure); }
