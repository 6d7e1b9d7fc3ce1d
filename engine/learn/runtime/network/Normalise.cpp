#include "engine/learn/runtime/network/Normalise.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/custom_function.h>

#include "engine/learn/runtime/device/Torch.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/kernels/Norm.h"

namespace limn::learn {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;
using Optional = std::optional<at::Tensor>;
FeatureRows layoutOf(const at::Tensor& x) {
    return {static_cast<int>(x.size(0)), static_cast<int>(x.size(1)), x.size(2) * x.size(3) * x.size(4)};
}

at::Tensor rowTables(const at::Tensor& x, int count) {
    return at::empty({count, x.size(0), layoutOf(x).perSample(), x.size(1)}, x.options().dtype(at::kFloat));
}

/// From sums over each channel's voxels, as (..., sample, channel), to means over each channel's group.
at::Tensor groupMeans(const at::Tensor& sums, std::int64_t groups, std::int64_t voxels) {
    const at::Tensor grouped = sums.unflatten(-1, {groups, sums.size(-1) / groups});
    return (grouped.mean(-1, true) / voxels).expand_as(grouped).flatten(-2);
}

at::Tensor asFloats(const at::Tensor& table) { return table.to(at::kFloat).contiguous(); }

template <class Value>
struct FusedNorm : torch::autograd::Function<FusedNorm<Value>> {
    static Value* valuesOf(const at::Tensor& x) { return static_cast<Value*>(x.data_ptr()); }
    static float* floatsOf(const at::Tensor& x) { return x.data_ptr<float>(); }

    static NormTerms<Value> termsOf(const at::Tensor& x, const at::Tensor& shortcut, const at::Tensor& scale,
                                    const at::Tensor& shift, const at::Tensor& leak) {
        return {layoutOf(x),
                valuesOf(x),
                valuesOf(shortcut.defined() ? shortcut : x),
                shortcut.defined() ? 1.F : 0.F,
                floatsOf(scale),
                floatsOf(shift),
                floatsOf(leak)};
    }

    /// What is sought of each (sample, channel), in double precision.
    static std::pair<at::Tensor, at::Tensor> meanAndInverseDeviation(const at::Tensor& x,
                                                                     const NormSettings& settings) {
        const at::TensorOptions doubles = x.options().dtype(at::kDouble);
        if (settings.groups == 0)
            return {at::zeros({x.size(0), x.size(1)}, doubles), at::ones({x.size(0), x.size(1)}, doubles)};
        const at::Tensor tables = rowTables(x, 2);
        launch(settings.device, SumMoments<Value>{layoutOf(x), valuesOf(x), floatsOf(tables[0]), floatsOf(tables[1])});
        const at::Tensor moments = groupMeans(tables.sum(2, false, at::kDouble), settings.groups, layoutOf(x).voxels);
        return {moments[0], (moments[1] - moments[0].square()).clamp_min_(0).add_(1e-5).rsqrt_()};
    }

    /// Returns the result, and then what the backward pass needs.
    static variable_list run(const at::Tensor& x, const at::Tensor& leak, const Optional& weight, const Optional& bias,
                             const Optional& shortcut, const NormSettings& settings) {
        const auto [mean, inverse] = meanAndInverseDeviation(x, settings);
        const at::Tensor exactScale = weight ? inverse * *weight : inverse, scale = asFloats(exactScale);
        const at::Tensor shift = asFloats(bias ? *bias - mean * exactScale : -mean * exactScale);
        const at::Tensor result = settings.inPlace ? x : at::empty_like(x), added = shortcut.value_or(at::Tensor());
        launch(settings.device, ApplyNorm<Value>{termsOf(x, added, scale, shift, leak), valuesOf(result)});
        return {result, x, leak, weight.value_or(at::Tensor()), added, mean, inverse, scale, shift};
    }

    static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& leak,
                              const Optional& weight, const Optional& bias, const Optional& shortcut,
                              const NormSettings* settings) {
        const variable_list all = run(x, leak, weight, bias, shortcut, *settings);
        context->save_for_backward({all.begin() + 1, all.end()});
        context->saved_data["how"] =
            std::vector<std::int64_t>{settings->groups, settings->device.cudaIndex, settings->device.threads};
        return all[0];
    }

    static variable_list backward(AutogradContext* context, const variable_list& gradients) {
        const variable_list saved = context->get_saved_variables();
        const at::Tensor &x = saved[0], &leak = saved[1], &weight = saved[2], &shortcut = saved[3], &mean = saved[4],
                         &inverse = saved[5], &scale = saved[6], &shift = saved[7];
        const std::vector<std::int64_t> how = context->saved_data["how"].toIntVector();
        const Device device{static_cast<int>(how[1]), static_cast<int>(how[2])};

        const at::Tensor slope = gradients[0].contiguous(channelsLast), through = at::empty_like(x);
        const at::Tensor tables = rowTables(x, 3);
        launch(device, SumSlopes<Value>{termsOf(x, shortcut, scale, shift, leak), valuesOf(slope), valuesOf(through),
                                        floatsOf(tables[0]), floatsOf(tables[1]), floatsOf(tables[2])});
        const at::Tensor sums = tables.sum(2, false, at::kDouble), ofBias = sums[0];
        const at::Tensor ofWeight = inverse * (sums[1] - mean * ofBias);

        const auto shared = [&](const at::Tensor& sum) {
            if (how[0] == 0) return sum * 0;
            return inverse * groupMeans(weight.defined() ? sum * weight : sum, how[0], layoutOf(x).voxels);
        };
        const at::Tensor tilt = inverse * shared(ofWeight);
        const at::Tensor ofValue = asFloats(-tilt), constant = asFloats(mean * tilt - shared(ofBias));
        const at::Tensor result = shortcut.defined() ? at::empty_like(x) : through;
        launch(device, ReverseNorm<Value>{layoutOf(x), valuesOf(x), valuesOf(through), floatsOf(scale),
                                          floatsOf(ofValue), floatsOf(constant), valuesOf(result)});

        const auto total = [&](const at::Tensor& sum) {
            return weight.defined() ? sum.sum(0).to(weight.scalar_type()) : at::Tensor();
        };
        return {result,        asFloats(sums[2].sum().view({1})),           total(ofWeight),
                total(ofBias), shortcut.defined() ? through : at::Tensor(), {}};
    }
};

template <class Value>
at::Tensor normaliseAs(at::ScalarType type, const at::Tensor& features, const at::Tensor& weight,
                       const at::Tensor& bias, const at::Tensor& shortcut, const at::Tensor& leak,
                       const NormSettings& settings) {
    const auto given = [](const at::Tensor& tensor) { return tensor.defined() ? Optional(tensor) : std::nullopt; };
    const at::Tensor x = features.to(type).contiguous(channelsLast), slope = leak.to(at::kFloat);
    const Optional added = shortcut.defined() ? Optional(shortcut.to(type).contiguous(channelsLast)) : std::nullopt;
    if (!at::GradMode::is_enabled())
        return FusedNorm<Value>::run(x, slope, given(weight), given(bias), added, settings)[0];
    return FusedNorm<Value>::apply(x, slope, given(weight), given(bias), added, &settings);
}

}  // namespace

at::Tensor normalise(const at::Tensor& features, const at::Tensor& weight, const at::Tensor& bias,
                     const at::Tensor& shortcut, const at::Tensor& leak, const NormSettings& settings) {
    const at::ScalarType type = features.scalar_type();
    if (type == at::kBFloat16) return normaliseAs<Brain16>(type, features, weight, bias, shortcut, leak, settings);
    return normaliseAs<float>(at::kFloat, features, weight, bias, shortcut, leak, settings).to(type);
}

}  // namespace limn::learn
