#include "engine/learn/runtime/network/Convolution.h"

#include <ATen/Parallel.h>
#include <ATen/native/ConvUtils.h>
#include <ATen/ops/conv3d.h>
#include <ATen/ops/conv_transpose3d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/mkldnn_convolution.h>
#include <ATen/record_function.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>
#include <array>

#include "engine/learn/runtime/device/Torch.h"
#include "engine/learn/runtime/network/WeightGradient.h"
#include "engine/learn/runtime/network/Winograd.h"

namespace limn::learn {
namespace {

using Lengths = std::array<std::int64_t, 3>;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;
constexpr Lengths undilated{1, 1, 1};
struct Steps {
    Lengths stride{}, padding{};
    Lengths extra{};  ///< At the far end of a transposed convolution's result.

    Steps(const at::Tensor& weight, at::IntArrayRef strides) {
        for (int axis = 0; axis < 3; ++axis) {
            stride[axis] = strides[axis];
            padding[axis] = (weight.size(2 + axis) - stride[axis] + 1) / 2;
            extra[axis] = 2 * padding[axis] + stride[axis] - weight.size(2 + axis);
        }
    }
};

Size3 sizeOf(const at::Tensor& x) {
    return {static_cast<int>(x.size(4)), static_cast<int>(x.size(3)), static_cast<int>(x.size(2))};
}

/// Nothing where oneDNN is the better choice.
std::optional<Winograd> winogradFor(const at::Tensor& fine, const at::Tensor& weight, const Steps& steps) {
    const Winograd winograd{static_cast<int>(fine.size(0)), static_cast<int>(weight.size(1)),
                            static_cast<int>(weight.size(0)), sizeOf(fine), at::get_num_threads()};
    const bool applies =
        fine.scalar_type() == at::kFloat && sizeOf(weight) == Size3{3, 3, 3} && steps.stride == Lengths{1, 1, 1};
    return applies && winograd.suits() ? std::optional(winograd) : std::nullopt;
}

float* floatsOf(const at::Tensor& x) { return x.data_ptr<float>(); }

at::Tensor forwardPass(const at::Tensor& fine, const at::Tensor& weight, const std::optional<at::Tensor>& bias,
                       const Steps& steps) {
    const std::optional<Winograd> winograd = winogradFor(fine, weight, steps);
    if (!winograd) return at::mkldnn_convolution(fine, weight, bias, steps.padding, steps.stride, undilated, 1);
    RECORD_FUNCTION("winograd_convolution", std::vector<c10::IValue>({fine, weight}));
    const at::Tensor output = at::empty({fine.size(0), weight.size(0), fine.size(2), fine.size(3), fine.size(4)},
                                        fine.options(), channelsLast);
    winograd->forward(floatsOf(fine.contiguous(channelsLast)), floatsOf(weight.contiguous(channelsLast)),
                      bias ? floatsOf(bias->contiguous()) : nullptr, floatsOf(output));
    return output;
}

// No public operator forces oneDNN's backward passes, so this calls what `convolution_backward` calls.
auto backwardPass(const at::Tensor& fine, const at::Tensor& coarse, const at::Tensor& weight, const Steps& steps,
                  bool ofInput) {
    return decltype(at::native::mkldnn_convolution_backward_stub)::DEFAULT(
        fine, coarse, weight, steps.padding, steps.stride, undilated, 1, {ofInput, !ofInput, false});
}

at::Tensor inputGradientOf(const at::Tensor& fine, const at::Tensor& coarse, const at::Tensor& weight,
                           const Steps& steps) {
    const std::optional<Winograd> winograd = winogradFor(fine, weight, steps);
    if (!winograd) return std::get<0>(backwardPass(fine, coarse, weight, steps, true));
    const at::Tensor gradient = at::empty(fine.sizes(), fine.options(), channelsLast);
    winograd->inputGradient(floatsOf(coarse.contiguous(channelsLast)), floatsOf(weight.contiguous(channelsLast)),
                            floatsOf(gradient));
    return gradient;
}

at::Tensor weightGradientOf(const at::Tensor& fine, const at::Tensor& coarse, const at::Tensor& weight,
                            const Steps& steps) {
    const CubeConvolution shape{
        static_cast<int>(fine.size(0)),
        static_cast<int>(fine.size(1)),
        static_cast<int>(coarse.size(1)),
        sizeOf(fine),
        sizeOf(coarse),
        {static_cast<int>(steps.stride[2]), static_cast<int>(steps.stride[1]), static_cast<int>(steps.stride[0])}};
    const std::optional<Winograd> winograd = winogradFor(fine, weight, steps);
    if (!winograd && (fine.scalar_type() != at::kFloat || sizeOf(weight) != Size3{3, 3, 3} || !outrunsOneDnn(shape)))
        return std::get<1>(backwardPass(fine, coarse, weight, steps, false));
    const at::Tensor input = fine.contiguous(channelsLast), slope = coarse.contiguous(channelsLast);
    const at::Tensor gradient = at::empty(weight.sizes(), weight.options(), channelsLast);
    if (winograd)
        winograd->weightGradient(floatsOf(input), floatsOf(slope), floatsOf(gradient));
    else
        findWeightGradient(shape, floatsOf(input), floatsOf(slope), floatsOf(gradient), at::get_num_threads());
    return gradient;
}

// A transposed convolution is a convolution's backward pass, and the other way round.
struct OneDnnConvolution : torch::autograd::Function<OneDnnConvolution> {
    static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const at::Tensor& weight,
                              const std::optional<at::Tensor>& bias, at::IntArrayRef stride, bool transposed) {
        context->save_for_backward({input, weight});
        context->saved_data["how"] =
            std::vector<std::int64_t>{stride[0], stride[1], stride[2], transposed ? 1 : 0, bias ? 1 : 0};
        const Steps steps(weight, stride);
        if (!transposed) return forwardPass(input, weight, bias, steps);
        const at::Tensor shape = at::empty({input.size(0), weight.size(1), input.size(2) * stride[0],
                                            input.size(3) * stride[1], input.size(4) * stride[2]},
                                           input.options(), channelsLast);
        const at::Tensor output = inputGradientOf(shape, input, weight, steps);
        return bias ? output.add_(bias->view({-1, 1, 1, 1})) : output;
    }

    static variable_list backward(AutogradContext* context, const variable_list& gradients) {
        const variable_list saved = context->get_saved_variables();
        const at::Tensor &input = saved[0], &weight = saved[1], slope = gradients[0].contiguous(channelsLast);
        const std::vector<std::int64_t> how = context->saved_data["how"].toIntVector();
        const Steps steps(weight, how);
        const at::Tensor ofBias = how[4] != 0 ? slope.permute({0, 2, 3, 4, 1}).flatten(0, 3).sum(0) : at::Tensor();
        if (how[3] != 0)
            return {
                forwardPass(slope, weight, {}, steps), weightGradientOf(slope, input, weight, steps), ofBias, {}, {}};
        return {context->needs_input_grad(0) ? inputGradientOf(input, slope, weight, steps) : at::Tensor(),
                weightGradientOf(input, slope, weight, steps),
                ofBias,
                {},
                {}};
    }
};

at::Tensor convolveOnCpu(const at::Tensor& input, const at::Tensor& weight, const at::Tensor& bias, Lengths stride,
                         bool transposed) {
    // In bfloat16, oneDNN gets the weights' gradient wrong, and may write past its buffers, if the input is so thin.
    const bool thin = sizeOf(weight).voxels() > 1 && std::ranges::min(input.sizes().slice(2)) <= 2;
    // A stand-in for a GPU may hold its features in a type that this processor cannot convolve.
    const at::ScalarType type = thin || input.scalar_type() != computeType({}) ? at::kFloat : input.scalar_type();
    return OneDnnConvolution::apply(input.to(type), weight.to(type),
                                    bias.defined() ? std::optional(bias.to(type)) : std::nullopt,
                                    at::IntArrayRef(stride), transposed)
        .to(input.scalar_type());
}

}  // namespace

at::Tensor convolve(const at::Tensor& input, const at::Tensor& weight, const at::Tensor& bias, Triple stride) {
    const Steps steps(weight, {stride[0], stride[1], stride[2]});
    if (input.is_cuda()) return at::conv3d(input, weight, bias, steps.stride, steps.padding);
    return convolveOnCpu(input, weight, bias, steps.stride, false);
}

at::Tensor convolveTransposed(const at::Tensor& input, const at::Tensor& weight, const at::Tensor& bias,
                              Triple stride) {
    const Steps steps(weight, {stride[0], stride[1], stride[2]});
    if (input.is_cuda()) return at::conv_transpose3d(input, weight, bias, steps.stride, steps.padding, steps.extra);
    return convolveOnCpu(input, weight, bias, steps.stride, true);
}

}  // namespace limn::learn
