#pragma once

#include <array>
#include <cstdint>
#include <string>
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

}  // namespace limn::learn
