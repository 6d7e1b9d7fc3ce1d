#include "engine/learn/runtime/network/Architecture.h"

#include <cmath>

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

int Architecture::inputs() const {
    return imageInputs + (prompts->takesPrompts() ? classes : 0) + (prompts->showsMask ? classes - 1 : 0) +
           prompts->moreInputs;
}

Triple Architecture::granule() const {
    if (network->layout == NetworkType::Layout::Cells) return {2, 2, 2};
    Triple product = ones;
    for (const Level& level : levels)
        for (int axis = 0; axis < 3; ++axis) product[axis] *= level.stride[axis];
    if (network->layout == NetworkType::Layout::Plain) std::swap(product[0], product[2]);
    return product;
}

Graph Architecture::graph() const {
    GraphBuilder builder(norm);
    network->build(builder, *this);
    return builder.finish();
}

std::vector<float> Architecture::randomWeights(std::uint32_t seed) const {
    std::vector<float> weights(parameterCount());
    for (const Layer& layer : layers()) {
        const float deviation = layer.gain * std::sqrt(2.F / static_cast<float>(layer.fanIn()));
        for (std::int64_t at = layer.weightAt; at < layer.weightAt + layer.weightCount(); ++at)
            weights[at] =
                layer.convolves() ? deviation * randomNormal(seed, static_cast<std::uint32_t>(at)) : layer.gain;
    }
    return weights;
}

Architecture stockArchitecture(Architecture like, const NetworkType& network) {
    like.network = &network;
    like.norm = network.stockNorm;
    if (!network.sizedToDevice()) like.levels = network.stockLevels;
    return like;
}

}  // namespace limn::learn
