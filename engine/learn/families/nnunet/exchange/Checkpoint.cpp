#include "engine/learn/families/nnunet/exchange/Checkpoint.h"

#include <cmath>
#include <format>
#include <set>

#include "engine/core/Error.h"
#include "engine/learn/families/nnunet/networks/Networks.h"
#include "engine/learn/runtime/weights/TorchFile.h"

namespace limn::learn::nnunet {
namespace {

constexpr float batchNormEpsilon = 1e-5F;

/// The key in the network, or nothing for one that repeats another or plays no part in prediction.
std::string ownKeyOf(std::string key, const std::string& head) {
    const auto strip = [&](std::string_view prefix) {
        return key.starts_with(prefix) && !key.erase(0, prefix.size()).empty();
    };
    if (!strip("network_weights.")) return {};
    while (strip("module.") || strip("_orig_mod.")) {
    }
    const bool repeats = key.starts_with("decoder.encoder.") || key.find(".all_modules.") != std::string::npos;
    return repeats || (key.starts_with("decoder.seg_layers.") && !key.starts_with(head + ".")) ? "" : key;
}

void freezeBatchNorms(StateDict& tensors, const Architecture& architecture) {
    for (const Layer& layer : architecture.layers()) {
        if (layer.kind != Layer::Kind::Norm) continue;
        const auto mean = tensors.extract(layer.name + ".running_mean"),
                   variance = tensors.extract(layer.name + ".running_var");
        std::vector<float>&scale = tensors[layer.name + ".weight"].values,
        &shift = tensors[layer.name + ".bias"].values;
        if (!mean || !variance ||
            std::set{mean.mapped().values.size(), variance.mapped().values.size(), scale.size(), shift.size()}.size() >
                1)
            throw Error(layer.name + " is no whole batch norm");
        for (std::size_t at = 0; at < scale.size(); ++at) {
            scale[at] /= std::sqrt(variance.mapped().values[at] + batchNormEpsilon);
            shift[at] -= scale[at] * mean.mapped().values[at];
        }
    }
}

/// Each unit lists its parts a second time, and the decoder the whole encoder.
std::map<std::string, std::string> aliasesFor(const StateDict& tensors) {
    std::map<std::string, std::string> aliases;
    for (const auto& [key, tensor] : tensors) {
        std::vector<std::string> names{key};
        for (const auto& [part, place] : {std::pair{".conv.", ".all_modules.0."}, {".norm.", ".all_modules.1."}})
            if (const std::size_t at = key.rfind(part); at != std::string::npos)
                names.push_back(std::string(key).replace(at, 6, place));
        for (const std::string& name : names) {
            if (name != key) aliases[name] = key;
            if (name.starts_with("encoder.")) aliases["decoder." + name] = key;
        }
    }
    return aliases;
}

}  // namespace

Training readTraining(const std::filesystem::path& checkpoint) {
    const std::vector<Json> values = readTorchValues(
        checkpoint, {{"init_args", "configuration"}, {"trainer_name"}, {"inference_allowed_mirroring_axes"}});
    if (!values[0].is_string() || !values[1].is_string())
        throw Error("it names no configuration or no trainer, as nnU-Net's checkpoints do");
    return {values[0], values[1], values[2].is_array() ? values[2].get<std::vector<int>>() : std::vector<int>()};
}

std::vector<float> readWeights(const std::filesystem::path& checkpoint, Architecture& architecture, bool flat) {
    StateDict tensors;
    for (const auto& [stored, read] : openTorchFile(checkpoint))
        if (const std::string key = ownKeyOf(stored, headOf(architecture)); !key.empty()) {
            std::vector<std::int64_t>& shape = (tensors[key] = read()).shape;
            if (flat && shape.size() == 4) shape.insert(shape.begin() + 2, 1);
            if (key.ends_with(".running_var")) architecture.norm = Norm::Frozen;
        }
    if (architecture.norm == Norm::Frozen) freezeBatchNorms(tensors, architecture);
    std::vector<float> weights = flatWeights(architecture, tensors);
    for (const Layer& layer : architecture.layers()) {
        tensors.erase(layer.name + ".weight");
        if (layer.hasBias) tensors.erase(layer.name + ".bias");
    }
    if (!tensors.empty()) throw Error(tensors.begin()->first + " has no place in the network of its plans");
    return weights;
}

void writeCheckpoint(const std::filesystem::path& file, const Model& model, bool flat, const Training& training) {
    const Architecture& architecture = model.plan.architecture;
    StateDict tensors = stateDictOf(architecture, model.weights);
    const auto filled = [](std::vector<std::int64_t> shape, float value) {
        const auto count = static_cast<std::size_t>(shape[0] * (shape.size() > 1 ? shape[1] : 1));
        return Tensor{std::move(shape), std::vector<float>(count, value)};
    };
    for (std::size_t depth = 1, step = architecture.levels.size() - 2; step-- > 0; ++depth) {
        tensors[std::format("decoder.seg_layers.{}.weight", step)] =
            filled({architecture.outputs(), architecture.levels[depth].width, 1, 1, 1}, 0);
        tensors[std::format("decoder.seg_layers.{}.bias", step)] = filled({architecture.outputs()}, 0);
    }
    for (const Layer& layer : architecture.layers())
        if (layer.kind == Layer::Kind::Norm && architecture.norm == Norm::Frozen) {
            tensors[layer.name + ".running_mean"] = filled({layer.out}, 0);
            tensors[layer.name + ".running_var"] = filled({layer.out}, 1 - batchNormEpsilon);
        }
    for (auto& [key, tensor] : tensors)
        if (flat && tensor.shape.size() == 5) tensor.shape.erase(tensor.shape.begin() + 2);
    writeTorchFile(
        file, tensors, aliasesFor(tensors), "network_weights",
        {{"trainer_name", training.trainer},
         {"init_args", {{"configuration", training.configuration}}},
         {"inference_allowed_mirroring_axes", training.mirroredAxes.empty() ? Json() : Json(training.mirroredAxes)}});
}

}  // namespace limn::learn::nnunet
