#include "engine/learn/runtime/ChooseDevice.h"

#include <charconv>
#include <format>

#include "engine/learn/runtime/ConvolutionCheck.h"
#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/device/Fallback.h"
#include "engine/learn/runtime/device/OutOfMemory.h"
#include "engine/learn/runtime/device/Runtime.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {
namespace {

bool computesRightly(const Device& gpu) {
    const DeviceArray<float> values(gpu, std::vector<float>{1, 2, 0});
    launch(gpu, SumColumns{values.data(), 2, 1, values.data() + 2});
    return values.download()[2] == 3 && checkConvolution(gpu).passed;
}

// Throws, with the reason, unless both LibTorch's kernels and ours run on this GPU.
Device workingGpu(int index, int threads) {
    Device gpu{index, threads, gpuAt(index).name()};
    std::string fault = "has no free memory";
    try {
        bool right = false;
        if (fitsInMemory([&] { right = computesRightly(gpu); })) fault = "computed a wrong result";
        if (right) return gpu;
    } catch (const std::exception& failure) {
        fault = "failed a trial: " + firstLineOf(failure);
    }
    throw Error(gpu.name + " " + fault);
}

int gpuIndexOf(const std::string& request) {
    if (request == "auto" || request == "cuda") return 0;
    int index = -1;
    const char* end = request.data() + request.size();
    if (!request.starts_with("cuda:") || std::from_chars(request.data() + 5, end, index).ptr != end || index < 0)
        throw Error("\"" + request + "\" is not a device. Use auto, cpu, cuda or cuda:N.");
    return index;
}

}  // namespace

Device chooseDevice(const std::string& request, int threads) {
    cacheCpuAllocations();
    Device cpu{.threads = threads, .name = "CPU"};
    if (request == "cpu") return cpu;
    const int index = gpuIndexOf(request);
    try {
        return workingGpu(index, threads);
    } catch (const std::exception& failure) {
        cpu.reason = firstLineOf(failure);
    }
    if (request != "auto") throw GpuUnavailable(std::format("Cannot use {}: {}.", request, cpu.reason));
    return cpu;
}

}  // namespace limn::learn
