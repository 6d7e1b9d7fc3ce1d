#include "engine/learn/runtime/weights/Onnx.h"

#include <format>

#include "engine/core/Protobuf.h"
#include "engine/core/platform/AtomicFile.h"

// The numbers of the fields are those of onnx.proto.
namespace limn::learn {
namespace {

using protobuf::field;
using Shape = std::vector<std::int64_t>;

std::string attribute(const std::string& name, int type, const std::string& value) {
    return field(5, field(1, name) + value + field(20, type));
}
std::string floatAttribute(const std::string& name, float value) { return attribute(name, 1, field(2, value)); }
std::string intAttribute(const std::string& name, int value) { return attribute(name, 2, field(3, value)); }
std::string textAttribute(const std::string& name, const std::string& value) {
    return attribute(name, 3, field(4, value));
}
std::string axesAttribute(const std::string& name, Triple values, int times = 1) {
    std::string list;
    for (int index = 0; index < 3 * times; ++index) list += field(8, values[index % 3]);
    return attribute(name, 7, list);
}

std::string volumeType(const std::string& name, int channels) {
    std::string shape = field(1, field(2, std::string("batch"))) + field(1, field(1, channels));
    for (const char* length : {"depth", "height", "width"}) shape += field(1, field(2, std::string(length)));
    return field(1, name) + field(2, field(1, field(1, 1) + field(2, shape)));
}

class OnnxGraph {
public:
    OnnxGraph(const Architecture& architecture, const StateDict& tensors)
        : graph_(architecture.graph()), tensors_(tensors) {
        const bool folds = architecture.network->layout == NetworkType::Layout::Cells;
        values_.push_back(folds ? refold("Conv", "image", architecture.inputs()) : "image");
        channels_.push_back(architecture.inputs());
        for (const Operation& operation : graph_.operations) {
            channels_.push_back(channelsAfter(operation));
            values_.push_back(add(operation));
        }
        const std::string last =
            folds ? refold("ConvTranspose", values_.back(), architecture.outputs()) : values_.back();
        bytes += field(1, field(1, last) + field(2, std::string("logits")) + field(4, std::string("Identity")));
        bytes += field(2, std::string(architecture.network->name)) +
                 field(11, volumeType("image", architecture.inputs())) +
                 field(12, volumeType("logits", architecture.outputs()));
    }

    std::string bytes;

private:
    std::string node(const std::string& type, const std::vector<std::string>& inputs,
                     const std::string& attributes = {}) {
        std::string name = std::format("{}{}", type, ++count_), message;
        for (const std::string& input : inputs) message += field(1, input);
        bytes += field(1, message + field(2, name) + field(4, type) + attributes);
        return name;
    }

    template <class Number>
    std::string constant(const Shape& shape, const std::vector<Number>& values) {
        std::string name = std::format("constant{}", ++count_), message;
        for (const std::int64_t length : shape) message += field(1, length);
        const std::string raw(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Number));
        bytes += field(5, message + field(2, std::is_same_v<Number, float> ? 1 : 7) + field(8, name) + field(9, raw));
        return name;
    }

    std::string parameter(int layer, const char* which, const Shape& shape = {}) {
        const Tensor& tensor = tensors_.at(graph_.layers[layer].name + which);
        return constant(shape.empty() ? tensor.shape : shape, tensor.values);
    }

    // Between voxels and cells, by a convolution that only picks, so that no size has to be known.
    std::string refold(const char* type, const std::string& x, int channels) {
        std::vector<float> picks(64 * static_cast<std::size_t>(channels));
        for (int cell = 0; cell < 8 * channels; ++cell) picks[8 * cell + cell % 8] = 1;
        return node(type, {x, constant({8 * channels, 1, 2, 2, 2}, picks)},
                    axesAttribute("strides", {2, 2, 2}) + intAttribute("group", channels));
    }

    [[nodiscard]] int channelsAfter(const Operation& operation) const {
        if (operation.kind == Operation::Kind::Join) return channels_[operation.from] + channels_[operation.other];
        if (operation.kind != Operation::Kind::Convolve) return channels_[operation.from];
        const Layer& layer = graph_.layers[operation.layer];
        return layer.kind == Layer::Kind::Transposed ? layer.in : layer.out;
    }

    std::string convolve(const Operation& operation) {
        const Layer& layer = graph_.layers[operation.layer];
        std::vector<std::string> inputs{values_[operation.from], parameter(operation.layer, ".weight")};
        if (layer.hasBias) inputs.push_back(parameter(operation.layer, ".bias"));
        Triple padding{}, extra{};
        for (int axis = 0; axis < 3; ++axis) {
            padding[axis] = (layer.kernel[axis] - operation.stride[axis] + 1) / 2;
            extra[axis] = 2 * padding[axis] + operation.stride[axis] - layer.kernel[axis];
        }
        const std::string steps = axesAttribute("strides", operation.stride) + axesAttribute("pads", padding, 2);
        if (layer.kind == Layer::Kind::Convolution) return node("Conv", inputs, steps);
        return node("ConvTranspose", inputs, steps + axesAttribute("output_padding", extra));
    }

    std::string normalise(const Operation& operation) {
        std::string x = values_[operation.from];
        const int channels = channels_[operation.from], groups = operation.groups;
        const auto standardised = [&](const std::string& values) {
            return node("InstanceNormalization", {values, constant({groups}, std::vector(groups, 1.F)),
                                                  constant({groups}, std::vector(groups, 0.F))});
        };
        if (groups == channels)
            x = standardised(x);
        else if (groups > 0)
            x = node("Reshape",
                     {standardised(node("Reshape", {x, constant({3}, Shape{0, groups, -1})})), node("Shape", {x})});
        if (operation.layer >= 0) {
            x = node("Mul", {x, parameter(operation.layer, ".weight", {channels, 1, 1, 1})});
            x = node("Add", {x, parameter(operation.layer, ".bias", {channels, 1, 1, 1})});
        }
        if (operation.other >= 0) x = node("Add", {x, values_[operation.other]});
        if (operation.slopeLayer >= 0) return node("PRelu", {x, parameter(operation.slopeLayer, ".weight")});
        return node("LeakyRelu", {x}, floatAttribute("alpha", operation.leak));
    }

    std::string add(const Operation& operation) {
        const std::string x = values_[operation.from], other = operation.other < 0 ? "" : values_[operation.other];
        switch (operation.kind) {
            case Operation::Kind::Convolve:
                return convolve(operation);
            case Operation::Kind::Relu:
                return node("Relu", {x});
            case Operation::Kind::Normalise:
                return normalise(operation);
            case Operation::Kind::Add:
                return node("Add", {x, other});
            case Operation::Kind::Join:
                return node("Concat", {x, other}, intAttribute("axis", 1));
            case Operation::Kind::Nearest:
                return node("Resize", {x, "", "", node("Shape", {other})},
                            textAttribute("coordinate_transformation_mode", "asymmetric") +
                                textAttribute("nearest_mode", "floor"));
            case Operation::Kind::Trilinear:
                return node("Resize", {x, "", "", node("Shape", {other})}, textAttribute("mode", "linear"));
            case Operation::Kind::Pool:
                return node(
                    "AveragePool", {x},
                    axesAttribute("kernel_shape", operation.stride) + axesAttribute("strides", operation.stride));
        }
        return {};
    }

    Graph graph_;
    const StateDict& tensors_;
    std::vector<std::string> values_;
    std::vector<int> channels_;
    int count_ = 0;
};

}  // namespace

void writeOnnx(const std::filesystem::path& file, const Architecture& architecture, const StateDict& tensors,
               const std::string& description) {
    constexpr int fileVersion = 8, opset = 17;
    writeAtomically(file, field(1, fileVersion) + field(2, std::string("Limn")) +
                              field(7, OnnxGraph(architecture, tensors).bytes) + field(8, field(2, opset)) +
                              field(14, field(1, std::string("limn")) + field(2, description)));
}

}  // namespace limn::learn
