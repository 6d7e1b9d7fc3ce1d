#pragma once

#include "engine/learn/runtime/kernels/Features.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/network/Architecture.h"

namespace limn::learn {

inline void stampPrompts(const Architecture& architecture, const SampleView& sample, const Device& device,
                         DeviceArray<float>& /*scratch*/, float* channels) {
    launch(device, StampPrompts{sample.clicks, sample.clickCount, sample.mask, sample.size, architecture.classes,
                                channels, static_cast<float>(architecture.clickReach)});
}

/// Clicks and the current mask, so that a model refines hand work too. Such models were trained in mixed precision.
inline constexpr PromptEncoding limnPrompts{.name = "limn",
                                            .encode = stampPrompts,
                                            .showsMask = true,
                                            .planned = true,
                                            .softClips = true,
                                            .padsWithEdge = true,
                                            .precision = PromptEncoding::Precision::Mixed};

}  // namespace limn::learn
