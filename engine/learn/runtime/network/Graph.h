#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// A network as data: a list of operations, and the parameters that they use. One list serves to run the network, to
// lay its weights out, to check a checkpoint's keys, and to export it.
namespace limn::learn {

/// Along a tensor's three spatial dimensions, the slowest first.
using Triple = std::array<int, 3>;
inline constexpr Triple ones{1, 1, 1};

/// A PyTorch module's weight and bias, and where they lie in the network's flat array.
struct Layer {
    enum class Kind : std::uint8_t { Convolution, Transposed, Norm, Slope };
    /// What the channels along one of the weight's dimensions stand for.
    enum class Meaning : std::uint8_t { Features, Inputs, Outputs };

    std::string name;
    Kind kind = Kind::Convolution;
    int out = 1, in = 1;  ///< The weight's first two dimensions. A transposed convolution maps `out` to `in`.
    Triple kernel = ones;
    bool hasBias = true;
    float gain = 1;  ///< Of a convolution's random start. Any other layer's weights start at this value.
    Meaning outs = Meaning::Features, ins = Meaning::Features;
    std::int64_t weightAt = 0, biasAt = 0;  ///< The weights are in (out, tap, in) order.

    [[nodiscard]] bool convolves() const { return kind == Kind::Convolution || kind == Kind::Transposed; }
    [[nodiscard]] bool hidden() const { return convolves() && outs == Meaning::Features && ins == Meaning::Features; }
    [[nodiscard]] int taps() const { return kernel[0] * kernel[1] * kernel[2]; }
    [[nodiscard]] std::int64_t fanIn() const { return std::int64_t{in} * taps(); }
    [[nodiscard]] std::int64_t weightCount() const { return out * fanIn(); }
    [[nodiscard]] int biasCount() const { return !hasBias ? 0 : (kind == Kind::Transposed ? in : out); }
    /// As PyTorch has it.
    [[nodiscard]] std::vector<std::int64_t> shape() const {
        if (!convolves()) return {out};
        return {out, in, kernel[0], kernel[1], kernel[2]};
    }
};

/// Value 0 is the network's input, and value n is the result of operation n - 1.
struct Operation {
    enum class Kind : std::uint8_t {
        Convolve,
        Relu,
        Normalise,  ///< Then adds `other`, if any, and applies a leaky ReLU.
        Add,
        Join,       ///< The channels of `from`, then those of `other`.
        Nearest,    ///< Enlarges to the size of `other`.
        Trilinear,  ///< Likewise.
        Pool,       ///< The mean of each cell of `stride`.
    };
    static constexpr int none = -1;

    Kind kind;
    int from, other = none;
    int layer = none;
    Triple stride = ones;
    int groups = 0;  ///< With none, a norm only scales and shifts.
    float leak = 1;
    int slopeLayer = none;  ///< A learned leak.
};

struct Graph {
    std::vector<Operation> operations;
    std::vector<Layer> layers;     ///< In the order of their use.
    std::int64_t hiddenCount = 0;  ///< The hidden layers' weights come first in the flat array.
    std::int64_t parameterCount = 0;
};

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
    Value pool(Value x, Triple cell) {
        return apply({Operation::Kind::Pool, x.id, Operation::none, Operation::none, cell}, x);
    }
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
