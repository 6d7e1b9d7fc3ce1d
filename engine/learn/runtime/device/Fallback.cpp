#include "engine/learn/runtime/device/Fallback.h"

#include <c10/util/Exception.h>

#include <format>

#include "engine/learn/runtime/device/Gpu.h"
#include "engine/learn/runtime/device/Memory.h"

namespace limn::learn {

std::string firstLineOf(const std::exception& failure) {
    const std::string text = failure.what();
    return text.substr(0, text.find('\n'));
}

void Fallback::run(const std::function<void(const Device&)>& work) {
    if (!isPossible()) return work(device_);
    if (!lost_) {
        const std::string trouble = tryGpu(work);
        if (std::exchange(trouble_, trouble) != trouble && !trouble.empty()) notify_(trouble);
        if (trouble.empty()) return;
    }
    work({.threads = device_.threads, .name = "CPU"});
}

std::string Fallback::tryGpu(const std::function<void(const Device&)>& work) {
    std::string cause;
    try {
        if (fitsInMemory([&] { work(device_); })) return {};
        return device_.name + " is out of memory, so the CPU computes until there is room again.";
    } catch (const c10::Error& failure) {
        cause = firstLineOf(failure);
    } catch (const GpuFailure& failure) {
        cause = failure.what();
    }
    lost_ = gpuAt(device_.cudaIndex).isLost();
    if (!lost_) return std::format("{} could not do this ({}), so the CPU does.", device_.name, cause);
    return std::format("{} has stopped working ({}). Nothing is lost, and the CPU computes until Limn is restarted.",
                       device_.name, cause);
}

}  // namespace limn::learn
