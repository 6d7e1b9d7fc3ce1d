#include "engine/learn/runtime/weights/StateDict.h"

#include <algorithm>
#include <cmath>

#include "engine/core/Error.h"

namespace limn::learn {
namespace {

template <class Visit>
void forEachWeight(const Layer& layer, const Visit& visit) {
    const std::int64_t taps = layer.taps();
    std::int64_t inTensor = 0;
    for (int out = 0; out < layer.out; ++out)
        for (int in = 0; in < layer.in; ++in)
            for (int tap = 0; tap < taps; ++tap) visit(inTensor++, layer.weightAt + (out * taps + tap) * layer.in + in);
}

std::string shown(const std::vector<std::int64_t>& shape) {
    std::string text;
    for (const std::int64_t length : shape) text += (text.empty() ? "" : ", ") + std::to_string(length);
    return "(" + text + ")";
}

const std::vector<float>& valuesOf(const StateDict& tensors, const std::string& key,
                                   const std::vector<std::int64_t>& shape) {
    const auto found = tensors.find(key);
    if (found == tensors.end()) throw Error(key + " is missing, which the network needs in the shape " + shown(shape));
    if (found->second.shape != shape)
        throw Error(key + " has the shape " + shown(found->second.shape) + ", and the network needs " + shown(shape));
    if (!std::ranges::all_of(found->second.values, [](float value) { return std::isfinite(value); }))
        throw Error(key + " holds values that are not numbers");
    return found->second.values;
}

}  // namespace

StateDict stateDictOf(const Architecture& architecture, const std::vector<float>& weights) {
    StateDict tensors;
    for (const Layer& layer : architecture.layers()) {
        std::vector<float> values(layer.weightCount());
        forEachWeight(layer, [&](std::int64_t inTensor, std::int64_t flat) { values[inTensor] = weights[flat]; });
        tensors[layer.name + ".weight"] = {layer.shape(), std::move(values)};
        const auto bias = weights.begin() + layer.biasAt;
        if (layer.hasBias) tensors[layer.name + ".bias"] = {{layer.biasCount()}, {bias, bias + layer.biasCount()}};
    }
    return tensors;
}

std::vector<float> flatWeights(const Architecture& architecture, const StateDict& tensors) {
    const Graph graph = architecture.graph();
    // Checked before anything is allocated on the word of a description alone.
    for (const Layer& layer : graph.layers) valuesOf(tensors, layer.name + ".weight", layer.shape());

    std::vector<float> weights(graph.parameterCount);
    for (const Layer& layer : graph.layers) {
        const std::vector<float>& values = tensors.at(layer.name + ".weight").values;
        forEachWeight(layer, [&](std::int64_t inTensor, std::int64_t flat) { weights[flat] = values[inTensor]; });
        if (layer.hasBias)
            std::ranges::copy(valuesOf(tensors, layer.name + ".bias", {layer.biasCount()}),
                              weights.begin() + layer.biasAt);
    }
    return weights;
}

}  // namespace limn::learn
