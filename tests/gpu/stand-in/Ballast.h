#pragma once

#include <vector>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/device/Gpu.h"
#include "engine/learn/runtime/device/Memory.h"

namespace limn::learn {

[[nodiscard]] inline bool isRealGpu(const Device& device) {
    return device.isCuda() && gpuAt(device.cudaIndex).isReal();
}

/// Stands in for another program that takes a GPU's memory, but for a part that it leaves free.
class Ballast {
public:
    Ballast(const Device& gpu, std::size_t leftFree) {
        const DeviceArray<std::byte> spared(gpu, leftFree);
        for (std::size_t bytes = freeBytes(gpu); bytes >= std::size_t{1} << 16;)
            if (!fitsInMemory([&] { blocks_.emplace_back(gpu, bytes); })) bytes /= 2;
    }

    void release() { blocks_.clear(); }

private:
    std::vector<DeviceArray<std::byte>> blocks_;
};

}  // namespace limn::learn
