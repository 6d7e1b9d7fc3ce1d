#pragma once

#include <optional>
#include <string>
#include <utility>

#include "engine/learn/runtime/network/Graph.h"

namespace limn::learn {

enum class Norm : std::uint8_t {
    Instance,
    AffineInstance,
    Group,   ///< Eight groups, affine.
    Frozen,  ///< A batch norm whose statistics are folded into its scale and shift.
};

/// Writes a Graph down, layer by layer.
class GraphBuilder {
public:
    /// The network's input, or an operation's result.
    struct Value {
        int id, channels;
        Layer::Meaning meaning = Layer::Meaning::Features;
    };

    struct Convolution {
        int width;
        Triple kernel = ones, stride = ones;
        bool bias = true;
        float gain = 0.41F;  ///< PyTorch's default start.
        Layer::Meaning meaning = Layer::Meaning::Features;
        bool transposed = false;
    };

    explicit GraphBuilder(Norm norm) : norm_(norm) {}

    Value convolve(std::string name, Value x, const Convolution& how) {
        Layer layer{std::move(name), Layer::Kind::Convolution,
                    how.width,       x.channels,
                    how.kernel,      how.bias,
                    how.gain,        how.meaning,
                    x.meaning};
        if (how.transposed) {
            layer.kind = Layer::Kind::Transposed;
            std::swap(layer.out, layer.in);
            std::swap(layer.outs, layer.ins);
        }
        const Value result = apply({Operation::Kind::Convolve, x.id, Operation::none, add(layer), how.stride}, x);
        return {result.id, how.width, how.meaning};
    }

    Value normalise(std::string name, Value x, float leak, std::optional<Value> plus = {}) {
        constexpr int groups = 8;
        Operation operation{Operation::Kind::Normalise, x.id, plus ? plus->id : Operation::none};
        operation.groups = norm_ == Norm::Group ? groups : (norm_ == Norm::Frozen ? 0 : x.channels);
        operation.leak = leak;
        if (norm_ != Norm::Instance)
            operation.layer =
                add({.name = std::move(name), .kind = Layer::Kind::Norm, .out = x.channels, .outs = x.meaning});
        return apply(operation, x);
    }

    /// Gives the last norm a learned leak.
    void learnLeak(std::string name) {
        graph_.operations.back().slopeLayer =
            add({.name = std::move(name), .kind = Layer::Kind::Slope, .hasBias = false, .gain = 0.25F});
    }

    Value relu(Value x) { return apply({Operation::Kind::Relu, x.id}, x); }
    Value sum(Value x, Value y) { return apply({Operation::Kind::Add, x.id, y.id}, x); }
    Value join(Value x, Value y) { return {apply({Operation::Kind::Join, x.id, y.id}, x).id, x.channels + y.channels}; }
    Value enlargeOnto(Operation::Kind how, Value x, Value skip) { return sum(apply({how, x.id, skip.id}, x), skip); }

    Graph finish() {
        std::int64_t& next = graph_.parameterCount;
        for (const bool hidden : {true, false}) {
            for (Layer& layer : graph_.layers)
                if (layer.hidden() == hidden) layer.weightAt = std::exchange(next, next + layer.weightCount());
            if (hidden) graph_.hiddenCount = next;
        }
        for (Layer& layer : graph_.layers) layer.biasAt = std::exchange(next, next + layer.biasCount());
        return std::move(graph_);
    }

private:
    int add(Layer layer) {
        graph_.layers.push_back(std::move(layer));
        return static_cast<int>(graph_.layers.size()) - 1;
    }
    Value apply(const Operation& operation, Value like) {
        graph_.operations.push_back(operation);
        return {static_cast<int>(graph_.operations.size()), like.channels, like.meaning};
    }

    Norm norm_;
    Graph graph_;
};

}  // namespace limn::learn
