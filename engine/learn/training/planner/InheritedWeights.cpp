#include <algorithm>

#include "engine/core/volume/Scheme.h"
#include "engine/learn/training/planner/FineTuning.h"

namespace limn::learn {
namespace {

// For each of the child's channels, the other model's channel that means the same, or -1.
using ChannelMap = std::vector<int>;

ChannelMap matchClasses(const Model& child, const Model& from) {
    if (child.info.classAgnostic() && from.info.classAgnostic()) return {0, 1};
    ChannelMap classes{0};
    for (const Label& label : namedAsIn(child.info.labels, from.info.labels)) {
        const Label* same = findLabel(from.info.labels, label.name);
        classes.push_back(same == nullptr ? -1 : static_cast<int>(same - from.info.labels.data()) + 1);
    }
    classes.resize(child.plan.architecture.classes, -1);
    return classes;
}

ChannelMap matchInputs(const Architecture& ours, const Architecture& theirs, const ChannelMap& classes) {
    ChannelMap inputs(ours.inputs(), -1);
    for (int channel = 0; channel < std::min(ours.imageInputs, theirs.imageInputs); ++channel)
        inputs[channel] = channel;
    if (ours.prompts != theirs.prompts || !ours.prompts->takesPrompts()) return inputs;
    for (int target = 0; target < ours.classes; ++target) {
        if (classes[target] < 0) continue;
        inputs[ours.imageInputs + ours.guidanceChannel(target)] =
            theirs.imageInputs + theirs.guidanceChannel(classes[target]);
        if (ours.prompts->showsMask && target > 0)
            inputs[ours.imageInputs + ours.classes + target - 1] =
                theirs.imageInputs + theirs.classes + classes[target] - 1;
    }
    return inputs;
}

ChannelMap matchOutputs(const Plan& child, const Plan& from, const ChannelMap& classes) {
    if (child.regions.empty() && from.regions.empty()) return classes;
    ChannelMap outputs(child.architecture.outputs(), -1);
    for (std::size_t region = 0; region < child.regions.size(); ++region)
        if (const auto same = std::ranges::find(from.regions, child.regions[region].name, &ClassRegion::name);
            same != from.regions.end())
            outputs[region] = static_cast<int>(same - from.regions.begin());
    return outputs;
}

ChannelMap inCells(const ChannelMap& channels, int cell) {
    ChannelMap cells;
    for (const int channel : channels)
        for (int corner = 0; corner < cell; ++corner) cells.push_back(channel < 0 ? -1 : cell * channel + corner);
    return cells;
}

ChannelMap sameChannels(int count, int available) {
    ChannelMap channels(count);
    for (int channel = 0; channel < count; ++channel) channels[channel] = count == available ? channel : -1;
    return channels;
}

}  // namespace

void inheritWeights(Model& child, const Model& from) {
    const int cell = child.plan.architecture.network->layout == NetworkType::Layout::Cells ? 8 : 1;
    const ChannelMap classes = matchClasses(child, from);
    const ChannelMap inputs = inCells(matchInputs(child.plan.architecture, from.plan.architecture, classes), cell);
    const ChannelMap outputs = inCells(matchOutputs(child.plan, from.plan, classes), cell);
    const auto mapOf = [&](Layer::Meaning meaning, int count, int available) {
        if (meaning == Layer::Meaning::Features) return sameChannels(count, available);
        return meaning == Layer::Meaning::Inputs ? inputs : outputs;
    };
    const bool hasBackground = child.plan.regions.empty() && from.plan.regions.empty();

    const std::vector<Layer> sources = from.plan.architecture.layers();
    for (const Layer& layer : child.plan.architecture.layers()) {
        const auto source = std::ranges::find(sources, layer.name, &Layer::name);
        if (source == sources.end() || source->kernel != layer.kernel) continue;
        const ChannelMap ins = mapOf(layer.ins, layer.in, source->in), outs = mapOf(layer.outs, layer.out, source->out);
        const bool transposed = layer.kind == Layer::Kind::Transposed;
        for (int channel = 0; transposed && channel < layer.biasCount(); ++channel)
            if (ins[channel] >= 0) child.weights[layer.biasAt + channel] = from.weights[source->biasAt + ins[channel]];

        const std::int64_t taps = layer.taps();
        for (int out = 0; out < layer.out; ++out) {
            // A new label starts as a slightly less likely background, so it takes nothing from the others.
            const bool newLabel = hasBackground && layer.outs == Layer::Meaning::Outputs && outs[out] < 0;
            const int row = newLabel ? out % cell : outs[out];
            if (row < 0) continue;
            if (layer.hasBias && !transposed)
                child.weights[layer.biasAt + out] = from.weights[source->biasAt + row] - (newLabel ? 1.F : 0.F);
            for (int tap = 0; tap < taps; ++tap)
                for (int in = 0; in < layer.in; ++in)
                    if (ins[in] >= 0)
                        child.weights[layer.weightAt + (out * taps + tap) * layer.in + in] =
                            from.weights[source->weightAt + (row * taps + tap) * source->in + ins[in]];
        }
    }
}

}  // namespace limn::learn
