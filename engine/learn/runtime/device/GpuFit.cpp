#include "engine/learn/runtime/device/GpuFit.h"

#include <format>
#include <sstream>

#ifdef LIMN_CUDA
#include <cuda_runtime_api.h>
#endif

namespace limn::learn {
namespace {

std::string cudaNamed(int version) { return std::format("CUDA {}.{}", version / 1000, version % 1000 / 10); }

}  // namespace

// Within a major version, any driver runs the code that was compiled for its card.
std::string whyDriverIsUnfit(int driverVersion, const CudaFlavour& flavour) {
    if (driverVersion / 1000 >= flavour.version / 1000) return {};
    return std::format("the NVIDIA driver is for {}, and this flavour of Limn needs CUDA {}. Update the driver{}",
                       cudaNamed(driverVersion), flavour.version / 1000,
                       driverVersion >= 12000 ? ", or use the cuda12 flavour" : "");
}

// Machine code also runs on later cards of the same major version. PTX runs on any later card, but only a driver as
// new as the compiler can translate it.
std::string whyCardIsUnfit(const GpuCard& card, int driverVersion, const CudaFlavour& flavour) {
    const int capability = 10 * card.major + card.minor;
    bool translatable = false;
    std::istringstream entries{std::string(flavour.architectures)};
    for (std::string entry; entries >> entry;) {
        int major = 0, minor = 0;
        char point = 0;
        // LibTorch also takes names, such as Ampere. Only a trial will tell then.
        if (!(std::istringstream(entry) >> major >> point >> minor)) return {};
        if (major == card.major && minor <= card.minor) return {};
        translatable = translatable || (entry.ends_with("+PTX") && 10 * major + minor <= capability);
    }
    if (translatable && driverVersion >= flavour.version) return {};

    std::string advice = std::format("Build Limn with {}.{} in TORCH_CUDA_ARCH_LIST", card.major, card.minor);
    if (translatable)
        advice = "Update the driver to one for " + cudaNamed(flavour.version);
    else if (capability < 50)
        advice = "No flavour can use so old a card, so the cpu flavour will do as well";
    else if (capability < 75 && flavour.version >= 13000)
        advice = "Use the cuda12 flavour";
    return std::format("{} has compute capability {}.{}, and this flavour of Limn has no kernels for that. {}",
                       card.name, card.major, card.minor, advice);
}

bool gpuIsPresent() {
#ifdef LIMN_CUDA
    int driverVersion = 0, count = 0;
    cudaDriverGetVersion(&driverVersion);  // 0 if there is no driver.
    const cudaError_t status = cudaGetDeviceCount(&count);
    cudaGetLastError();
    return driverVersion > 0 && status != cudaErrorNoDevice && status != cudaErrorStubLibrary;
#else
    return false;
#endif
}

}  // namespace limn::learn
