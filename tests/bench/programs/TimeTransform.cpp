// Usage: TimeTransform euclidean|chessboard|geodesic FOLDER SIDE SX SY SZ THREADS REPEATS [LAMBDA ITERATIONS]
// Times a distance transform of a cube on the CPU, from a mask of bytes to distances, and prints the seconds of the
// quickest call. FOLDER holds raw arrays, x fastest: `region` (bytes), `image` (floats, for the geodesic) and the
// `result` (floats) that this writes.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <string>
#include <vector>

#include "engine/core/Error.h"
#include "engine/learn/grow/Grow.h"
#include "engine/learn/runtime/ChooseDevice.h"
#include "engine/learn/training/prompts/ClickSimulator.h"
#include "tests/bench/programs/Program.h"

namespace limn::learn {
namespace {

template <class T>
std::vector<T> readArray(const std::filesystem::path& file, std::size_t count) {
    std::vector<T> values(count);
    if (!std::ifstream(file, std::ios::binary)
             .read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(count * sizeof(T))))
        throw Error(file, "is missing or too short.");
    return values;
}

void measure(const Arguments& arguments) {
    const std::string& kind = arguments.at(0);
    const std::filesystem::path folder = arguments.at(1);
    const int side = std::stoi(arguments.at(2));
    const Vec3 spacing{std::stof(arguments.at(3)), std::stof(arguments.at(4)), std::stof(arguments.at(5))};
    const Device device = chooseDevice("cpu", std::stoi(arguments.at(6)));
    const Size3 size{side, side, side};
    const auto count = static_cast<std::size_t>(size.voxels());

    const auto region = readArray<std::uint8_t>(folder / "region", count);
    const DeviceArray<float> image(
        device, kind == "geodesic" ? readArray<float>(folder / "image", count) : std::vector<float>(1));
    DeviceArray<float> start(device, count), result(device, count);
    const auto begin = [&](DeviceArray<float>& distance) {
        std::ranges::transform(region, distance.data(), [](std::uint8_t inside) { return inside != 0 ? 1e10F : 0.F; });
    };
    const auto transform = [&] {
        if (kind == "geodesic") {
            begin(result);
            transformGeodesic(device, image, result, size,
                              {spacing, std::stof(arguments.at(8)), std::stoi(arguments.at(9))});
            return;
        }
        begin(start);
        const Metric metric = kind == "euclidean" ? Metric::SquaredEuclidean : Metric::Chessboard;
        transformDistance(device, start.data(), result.data(), size, spacing, metric);
        if (metric == Metric::SquaredEuclidean)
            for (float& value : std::span(result.data(), count)) value = std::sqrt(value);
    };

    transform();
    double quickest = std::numeric_limits<double>::infinity();
    for (int left = std::stoi(arguments.at(7)); left > 0; --left) quickest = std::min(quickest, secondsFor(transform));
    std::ofstream(folder / "result", std::ios::binary)
        .write(reinterpret_cast<const char*>(result.data()), static_cast<std::streamsize>(count * sizeof(float)));
    std::cout << quickest << '\n';
}

}  // namespace
}  // namespace limn::learn

int main(int argc, char** argv) { return limn::runProgram(argc, argv, limn::learn::measure); }
