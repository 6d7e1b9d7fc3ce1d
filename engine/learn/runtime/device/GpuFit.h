#pragma once

#include <string>
#include <string_view>

// Whether a flavour of Limn can use a driver and a card. CUDA 12.9 is version 12090, as CUDA counts.
namespace limn::learn {

struct CudaFlavour {
    int version = 0;
    std::string_view architectures;  ///< TORCH_CUDA_ARCH_LIST, with spaces: "8.0 9.0+PTX".
};

struct GpuCard {
    std::string name;
    int major = 0, minor = 0;  ///< Its compute capability.
};

/// These give the cause and what to do about it, or nothing if all is well.
[[nodiscard]] std::string whyDriverIsUnfit(int driverVersion, const CudaFlavour& flavour);
[[nodiscard]] std::string whyCardIsUnfit(const GpuCard& card, int driverVersion, const CudaFlavour& flavour);

/// Whether this is a CUDA flavour on a machine that seems to have a GPU, usable or not.
[[nodiscard]] bool gpuIsPresent();

}  // namespace limn::learn
