#include "engine/learn/runtime/network/Architecture.h"

#include <algorithm>
#include <cmath>

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

int Architecture::inputs() const {
    if (prompting == Prompting::None) return imageInputs;
    return imageInputs + classes + (prompting == Prompting::Limn ? classes - 1 : 0);
}

Triple Architecture::granule() const {
    if (kind == NetworkKind::Folded) return {2, 2, 2};
    Triple product = ones;
    for (const Level& level : levels)
        for (int axis = 0; axis < 3; ++axis) product[axis] *= level.stride[axis];
    return product;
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

Architecture stockArchitecture(Architecture like, NetworkKind kind) {
    like.kind = kind;
    like.norm = kind == NetworkKind::SegResNet ? Norm::Group : Norm::Instance;
    if (kind == NetworkKind::DynUnet)
        like.levels = {{32, 1, 0, ones}, {64, 1}, {128, 1}, {256, 1}, {320, 1}, {320, 1, 0, {2, 2, 1}}};
    if (kind == NetworkKind::SegResNet) like.levels = {{16, 1, 1, ones}, {32, 2, 1}, {64, 2, 1}, {128, 4, 0}};
    if (kind == NetworkKind::Unet) like.levels = {{16, 2}, {32, 2}, {64, 2}, {128, 2}, {256, 2, 0, ones}};
    return like;
}

}  // namespace limn::learn
