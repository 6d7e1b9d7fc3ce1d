#pragma once

#include <span>

#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/device/Gpu.h"
#include "engine/learn/runtime/kernels/Batch.h"

namespace limn::learn {

/// On the CPU one lane has a whole row.
struct OneLane {
    static constexpr int count = 1;
    static int first() { return 0; }
    static float sum(float value) { return value; }
    static float max(float value) { return value; }
};

// Defined for each kernel of KernelList.h.
template <class Kernel>
void launchOnCpu(const Kernel& kernel, int threads);
template <class Kernel>
void launchOnCuda(const Kernel& kernel, void* stream);

/// `onCpu` does the same work for a stand-in.
template <class Kernel, class OnCpu>
void launchOnGpu(Gpu& gpu, [[maybe_unused]] const Kernel& kernel, const OnCpu& onCpu) {
    [[maybe_unused]] void* const stream = gpu.streamForLaunch();
#ifdef LIMN_CUDA
    if (gpu.isReal()) return launchOnCuda(kernel, stream);
#endif
    onCpu();
}

/// Runs a kernel whose pointers lead into the device's memory. On a GPU it is queued in order with LibTorch's work,
/// and the call returns at once.
template <class Kernel>
void launch(const Device& device, const Kernel& kernel) {
    const auto onCpu = [&] { launchOnCpu(kernel, device.threads); };
    if (device.isCuda()) return launchOnGpu(gpuAt(device.cudaIndex), kernel, onCpu);
    onCpu();
}

/// Runs kernels that could be a Batch. Only a GPU gains by making them one.
template <class Kernel>
void launch(const Device& device, const std::vector<Kernel>& kernels) {
    const auto onCpu = [&](std::span<const Kernel> some) {
        for (const Kernel& kernel : some) launchOnCpu(kernel, device.threads);
    };
    if (!device.isCuda()) return onCpu(kernels);
    for (const Batch<Kernel>& batch : inBatches(kernels))
        launchOnGpu(gpuAt(device.cudaIndex), batch, [&] { onCpu(std::span(batch.kernels).first(batch.count)); });
}

}  // namespace limn::learn
