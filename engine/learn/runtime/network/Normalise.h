#pragma once

#include <ATen/core/Tensor.h>

#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

struct NormSettings {
    const Device& device;
    int groups;    ///< With none, there are no statistics: it only scales and shifts.
    bool inPlace;  ///< Only where no gradient is wanted.
};

/// A group norm of channels-last features, plus a shortcut, through a leaky ReLU. LibTorch's own operators would take
/// five passes over the features where this takes two. `weight`, `bias` and `shortcut` may be undefined.
[[nodiscard]] at::Tensor normalise(const at::Tensor& features, const at::Tensor& weight, const at::Tensor& bias,
                                   const at::Tensor& shortcut, const at::Tensor& leak, const NormSettings& settings);

}  // namespace limn::learn
