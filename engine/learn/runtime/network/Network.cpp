#include "engine/learn/runtime/network/Network.h"

#include <ATen/Parallel.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/upsample_nearest3d.h>
#include <ATen/ops/upsample_trilinear3d.h>
#include <torch/csrc/autograd/autograd.h>

#include <ATen/core/grad_mode.h>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/learn/runtime/device/SideBySide.h"
#include "engine/learn/runtime/device/Torch.h"
#include "engine/learn/runtime/kernels/Fold.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/network/Convolution.h"
#include "engine/learn/runtime/network/Normalise.h"

namespace limn::learn {
namespace {

at::Tensor weightIn(const at::Tensor& flat, const Layer& layer) {
    at::Tensor weight = flat.narrow(0, layer.weightAt, layer.weightCount());
    if (!layer.convolves()) return weight;
    return weight.view({layer.out, layer.kernel[0], layer.kernel[1], layer.kernel[2], layer.in})
        .permute({0, 4, 1, 2, 3});
}

// LibTorch's own pooling has no repeatable gradient on a GPU.
at::Tensor pooled(const at::Tensor& x, Triple cell) {
    const std::vector<std::int64_t> within{2, 4, 6};
    return x.permute({0, 2, 3, 4, 1})
        .reshape({x.size(0), x.size(2) / cell[0], cell[0], x.size(3) / cell[1], cell[1], x.size(4) / cell[2], cell[2],
                  x.size(1)})
        .mean(within)
        .permute({0, 4, 1, 2, 3});
}

}  // namespace

struct Network::State {
    Architecture architecture;
    Device device;
    Graph graph = architecture.graph();
    at::Tensor flat{};
    std::vector<at::Tensor> weights{}, biases{};  ///< Of each layer, as views of the flat array.
    std::vector<at::Tensor> parameters{};         ///< The same, without the biases that there are not.
    std::vector<at::Tensor> leaks{};              ///< Of each operation.
    std::vector<std::size_t> lastUse{};           ///< Of each value.

    std::vector<at::Tensor> outputs{};  ///< Of the last forward pass, with their graphs: the batch's, or each sample's.
    Size3 size{};
    float* gradient = nullptr;  ///< During the backward pass of a whole batch.
    Finished finished{};

    // A gradient is handed on as soon as it is known, so that ranks can add theirs up while the pass goes on.
    at::Tensor addParameter(const at::Tensor& view) {
        const at::Tensor& parameter = parameters.emplace_back(view.detach().requires_grad_());
        parameter.register_hook([this, view](const at::Tensor& slope) {
            if (gradient == nullptr) return;
            placeOf(view, gradient).copy_(slope);
            if (finished) finished(view.storage_offset(), view.numel());
        });
        return parameter;
    }

    [[nodiscard]] at::Tensor placeOf(const at::Tensor& parameter, float* values) const {
        return viewOf(device, values, flat.sizes())
            .as_strided(parameter.sizes(), parameter.strides(), parameter.storage_offset());
    }

    /// Whether each sample gets a thread to itself.
    [[nodiscard]] bool goesSideBySide(int samples) const {
        const int threads = at::get_num_threads();
        return !device.isCuda() && samples > 1 && (samples % threads == 0 || samples > 3 * threads);
    }

    /// Of some samples, which begin at `first`.
    [[nodiscard]] at::Tensor pass(const float* inputs, int first, int samples, float* logits) const {
        const std::int64_t before = first * size.voxels();
        const at::Tensor output = run(inward(inputs + before * architecture.inputs(), samples, architecture.inputs()));
        outward(output, logits + before * architecture.outputs());
        return at::GradMode::is_enabled() ? output : at::Tensor();
    }

    [[nodiscard]] std::vector<at::Tensor> slopesOf(const at::Tensor& output, const float* logitGradient) const {
        return torch::autograd::grad({output}, parameters,
                                     {inward(logitGradient, static_cast<int>(output.size(0)), architecture.outputs())});
    }

    [[nodiscard]] bool keepsAxes() const { return architecture.network->layout == NetworkType::Layout::Plain; }

    /// To the network's own layout.
    [[nodiscard]] at::Tensor inward(const float* values, int samples, int channels) const {
        const bool folds = architecture.network->layout == NetworkType::Layout::Cells;
        const at::TensorOptions floats = flat.options().dtype(at::kFloat);
        const at::Tensor cells = folds ? at::empty({samples, size.z / 2, size.y / 2, size.x / 2, 8 * channels}, floats)
                                 : keepsAxes() ? at::empty({samples, size.z, size.y, size.x, channels}, floats)
                                               : at::empty({samples, size.x, size.y, size.z, channels}, floats);
        if (folds)
            launch(device, Fold{values, cells.data_ptr<float>(), samples, channels, size});
        else
            launch(device, ToRas{values, cells.data_ptr<float>(), samples, channels, size, keepsAxes()});
        return cells.to(flat.scalar_type()).permute({0, 4, 1, 2, 3});
    }

    void outward(const at::Tensor& result, float* values) const {
        const at::Tensor cells = result.detach().permute({0, 2, 3, 4, 1}).to(at::kFloat).contiguous();
        const auto samples = static_cast<int>(cells.size(0));
        if (architecture.network->layout == NetworkType::Layout::Cells)
            launch(device, Unfold{cells.data_ptr<float>(), values, samples, architecture.outputs(), size});
        else
            launch(device,
                   FromRas{cells.data_ptr<float>(), values, samples, architecture.outputs(), size, keepsAxes()});
    }

    /// `x` may be overwritten if it is `spent`.
    [[nodiscard]] at::Tensor apply(std::size_t index, const at::Tensor& x, const at::Tensor& other, bool spent) const {
        const Operation& operation = graph.operations[index];
        const at::Tensor none, &weight = operation.layer < 0 ? none : weights[operation.layer],
                               &bias = operation.layer < 0 ? none : biases[operation.layer];
        switch (operation.kind) {
            case Operation::Kind::Convolve:
                return graph.layers[operation.layer].kind == Layer::Kind::Transposed
                           ? convolveTransposed(x, weight, bias, operation.stride)
                           : convolve(x, weight, bias, operation.stride);
            case Operation::Kind::Relu:
                return x.relu_();
            case Operation::Kind::Normalise:
                return normalise(x, weight, bias, other, leaks[index], {device, operation.groups, spent});
            case Operation::Kind::Add:
                return spent ? x.add_(other) : x.add(other);
            case Operation::Kind::Join:
                return at::cat({x, other}, 1);
            case Operation::Kind::Nearest:
                return at::upsample_nearest3d(x, other.sizes().slice(2));
            case Operation::Kind::Trilinear:
                return at::upsample_trilinear3d(x, other.sizes().slice(2), false);
            case Operation::Kind::Pool:
                return pooled(x, operation.stride);
        }
        return {};
    }

    [[nodiscard]] at::Tensor run(at::Tensor input) const {
        std::vector<at::Tensor> values{std::exchange(input, {})};
        for (std::size_t index = 0; index < graph.operations.size(); ++index) {
            const Operation& operation = graph.operations[index];
            const bool spent = lastUse[operation.from] == index && !at::GradMode::is_enabled();
            values.push_back(apply(index, values[operation.from],
                                   operation.other < 0 ? at::Tensor() : values[operation.other], spent));
            for (const int used : {operation.from, operation.other})
                if (used >= 0 && lastUse[used] == index) values[used].reset();
        }
        return values.back();
    }
};

Network::Network(const Architecture& architecture, const Device& device, Precision precision)
    : state_(std::make_unique<State>(architecture, device)) {
    useOnThisThread(device);
    State& state = *state_;
    const at::TensorOptions floats = at::TensorOptions(torchDevice(device)).dtype(at::kFloat);
    state.flat = at::empty({state.graph.parameterCount},
                           precision == Precision::Mixed ? floats.dtype(computeType(device)) : floats);
    for (const Layer& layer : state.graph.layers) {
        state.weights.push_back(state.addParameter(weightIn(state.flat, layer)));
        state.biases.push_back(layer.hasBias ? state.addParameter(state.flat.narrow(0, layer.biasAt, layer.biasCount()))
                                             : at::Tensor());
    }
    state.lastUse.resize(state.graph.operations.size());
    for (const Operation& operation : state.graph.operations) {
        for (const int used : {operation.from, operation.other})
            if (used >= 0) state.lastUse[used] = state.leaks.size();
        at::Tensor& leak = state.leaks.emplace_back();
        if (operation.kind == Operation::Kind::Normalise)
            leak =
                operation.slopeLayer < 0 ? at::full({1}, operation.leak, floats) : state.weights[operation.slopeLayer];
    }
}

Network::~Network() = default;

void Network::setWeights(const float* weights) {
    useOnThisThread(state_->device);
    state_->flat.copy_(viewOf(state_->device, weights, state_->flat.sizes()));
}

void Network::predict(const float* inputs, int samples, Size3 size, float* logits) {
    const at::NoGradGuard withoutGraph;
    forward(inputs, samples, size, logits);
}

void Network::forward(const float* inputs, int samples, Size3 size, float* logits) {
    State& state = *state_;
    useOnThisThread(state.device);
    state.size = size;
    state.outputs.assign(state.goesSideBySide(samples) ? samples : 1, {});
    if (state.outputs.size() == 1)
        state.outputs[0] = state.pass(inputs, 0, samples, logits);
    else
        sideBySide(samples, at::get_num_threads(),
                   [&](int sample) { state.outputs[sample] = state.pass(inputs, sample, 1, logits); });
}

void Network::backward(const float* logitGradient, float* weightGradient, const Finished& finished) {
    State& state = *state_;
    const std::vector<at::Tensor> outputs = std::exchange(state.outputs, {});
    state.gradient = outputs.size() == 1 ? weightGradient : nullptr;
    state.finished = finished;
    if (outputs.size() == 1) {
        std::ignore = state.slopesOf(outputs[0], logitGradient);
        return;
    }
    const std::int64_t each = state.size.voxels() * state.architecture.outputs();
    std::vector<std::vector<at::Tensor>> slopes(outputs.size());
    sideBySide(static_cast<int>(outputs.size()), at::get_num_threads(),
               [&](int sample) { slopes[sample] = state.slopesOf(outputs[sample], logitGradient + sample * each); });
    sideBySide(static_cast<int>(state.parameters.size()), at::get_num_threads(), [&](int index) {
        const at::Tensor sum = state.placeOf(state.parameters[index], weightGradient).copy_(slopes[0][index]);
        for (std::size_t sample = 1; sample < slopes.size(); ++sample) sum.add_(slopes[sample][index]);
    });
    for (const at::Tensor& parameter : state.parameters)
        if (finished) finished(parameter.storage_offset(), parameter.numel());
}

}  // namespace limn::learn
