// Usage: TraceStep MODEL RECIPE FOLDER X Y Z [CLICK_X CLICK_Y CLICK_Z CLASS]...
// Takes one sample, FOLDER/image and FOLDER/truth, through a training step in float32, and leaves each stage's result
// in FOLDER. The optimiser takes a second step with the first weights as its gradient.
#include <filesystem>
#include <fstream>
#include <iostream>

#include "engine/learn/Families.h"
#include "engine/learn/runtime/model/Inputs.h"
#include "engine/learn/runtime/network/Network.h"
#include "engine/learn/training/optimisation/Loss.h"
#include "engine/learn/training/optimisation/Optimiser.h"

namespace limn::learn {
namespace {

template <class T>
std::vector<T> read(const std::filesystem::path& file) {
    std::vector<T> values(std::filesystem::file_size(file) / sizeof(T));
    std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
    return values;
}

void write(const std::filesystem::path& file, const std::vector<float>& values) {
    std::ofstream(file, std::ios::binary).write(reinterpret_cast<const char*>(values.data()), std::ssize(values) * 4);
}

void trace(const std::vector<std::string>& arguments) {
    const auto number = [&](std::size_t index) { return std::stoi(arguments.at(index)); };
    const Model model = readModel(arguments.at(0));
    const Architecture& architecture = model.plan.architecture;
    const std::filesystem::path folder = arguments.at(2);
    const Size3 size{number(3), number(4), number(5)};
    std::vector<Click> clicks;
    for (std::size_t at = 6; at < arguments.size(); at += 4)
        clicks.push_back({number(at), number(at + 1), number(at + 2), number(at + 3)});
    const Device cpu;

    std::vector<float> inputs(architecture.inputs() * size.voxels()), logits(architecture.outputs() * size.voxels());
    InputWriter(model.plan, cpu)
        .write({size, read<float>(folder / "image").data(), nullptr, clicks.data(), static_cast<int>(clicks.size())},
               inputs.data());
    write(folder / "inputs", inputs);

    Network network(architecture, cpu, Network::Precision::Float32);
    network.setWeights(model.weights.data());
    network.predict(inputs.data(), 1, size, logits.data());
    write(folder / "predicted", logits);
    network.forward(inputs.data(), 1, size, logits.data());
    write(folder / "logits", logits);

    const Recipe recipe = builtInRecipe(arguments.at(1));
    Optimiser optimiser(architecture, model.weights, cpu, false, recipe.method);
    std::vector<std::uint8_t> truth = read<std::uint8_t>(folder / "truth"), best(truth.size());
    Loss loss(cpu, size, architecture.classes, 0);
    if (model.plan.regions.empty())
        loss.add(logits.data(), truth.data(), nullptr, 1, optimiser.lossScale(), best.data());
    else
        RegionLoss(cpu, size, model.plan.regions, 1)
            .add(logits.data(), std::array{RegionLoss::Sample{truth.data()}}, 1, optimiser.lossScale(), loss.total());
    write(folder / "loss", {static_cast<float>(loss.take())});
    write(folder / "slope", logits);

    network.backward(logits.data(), optimiser.gradient());
    writeModel(folder / "gradient",
               {model.info, model.plan, {optimiser.gradient(), optimiser.gradient() + model.weights.size()}});
    optimiser.step({0, 0.01F});
    std::ranges::copy(model.weights, optimiser.gradient());
    optimiser.step({0, 0.01F});
    writeModel(folder / "stepped", {model.info, model.plan, optimiser.weights().download()});
}

}  // namespace
}  // namespace limn::learn

int main(int argc, char** argv) try {
    limn::learn::trace({argv + 1, argv + argc});
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
