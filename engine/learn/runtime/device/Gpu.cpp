#include "engine/learn/runtime/device/Gpu.h"

#include <map>
#include <mutex>

#include "engine/core/Error.h"

namespace limn::learn {
namespace {

std::mutex gpusMutex;

// Never destroyed, nor are the real cards: memory may be freed during exit.
std::map<int, Gpu*>& openGpus() {
    static auto* const gpus = new std::map<int, Gpu*>;
    return *gpus;
}

}  // namespace

Gpu& gpuAt(int index) {
    const std::scoped_lock lock(gpusMutex);
    Gpu*& gpu = openGpus()[index];
#ifdef LIMN_CUDA
    if (gpu == nullptr) gpu = openCudaGpu(index);
#else
    if (gpu == nullptr) throw Error("this is the CPU build of Limn");
#endif
    return *gpu;
}

std::int64_t refusalsOfAllGpus() {
    const std::scoped_lock lock(gpusMutex);
    std::int64_t sum = 0;
    for (const auto& [index, gpu] : openGpus()) sum += gpu != nullptr ? gpu->refusals() : 0;
    return sum;
}

void replaceGpu(int index, Gpu* gpu) {
    const std::scoped_lock lock(gpusMutex);
    openGpus()[index] = gpu;
}

}  // namespace limn::learn
