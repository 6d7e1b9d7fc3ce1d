// Usage: TimeFiles open IMAGE | save IMAGE LABEL OUT | list FOLDER
// Prints the seconds that it takes, once, to open an image, to save a label of it, or to list a dataset.
#include <iostream>
#include <optional>

#include "engine/io/dataset/Dataset.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/volume/VolumeFiles.h"
#include "tests/bench/programs/Program.h"

namespace limn::io {
namespace {

template <class Work>
void time(const Work& work) {
    std::optional<decltype(work())> kept;  // Freeing it is not timed.
    std::cout << secondsFor([&] { kept.emplace(work()); }) << '\n';
}

void measure(const Arguments& arguments) {
    if (arguments.at(0) == "open") return time([&] { return readImage(arguments.at(1)); });
    if (arguments.at(0) == "list") return time([&] { return readDataset(arguments.at(1)); });
    const Image image = readGeometry(arguments.at(1));
    const LabelMap labels = readLabels(arguments.at(2), image);
    time([&] { return writeLabels(arguments.at(3), labels, image), true; });
}

}  // namespace
}  // namespace limn::io

int main(int argc, char** argv) { return limn::runProgram(argc, argv, limn::io::measure); }
