#include <cuda_runtime.h>

#include <string>

#include "engine/core/OutOfMemory.h"
#include "engine/learn/runtime/kernels/KernelList.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {
namespace {

constexpr int warpsPerBlock = 4;

// Kernels are host-and-device functions, so these must compile for the host too, where nothing calls them.
struct Warp32 {
    static constexpr int count = 32;
    int lane;

    LIMN_SHARED int first() const { return lane; }
    LIMN_SHARED float sum(float value) const {
#ifdef __CUDA_ARCH__
        for (int apart = count / 2; apart > 0; apart /= 2) value += __shfl_xor_sync(0xFFFFFFFFU, value, apart);
#endif
        return value;
    }
    LIMN_SHARED float max(float value) const {
#ifdef __CUDA_ARCH__
        for (int apart = count / 2; apart > 0; apart /= 2)
            value = greater(value, __shfl_xor_sync(0xFFFFFFFFU, value, apart));
#endif
        return value;
    }
};

// Without this, each thread copies a kernel that holds a table. Cards before Volta do not have it.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define LIMN_READ_IN_PLACE
#else
#define LIMN_READ_IN_PLACE __grid_constant__
#endif

// A warp takes a row or leaves as a whole, so every lane is there for each shuffle.
template <class Kernel>
__global__ void runRows(const LIMN_READ_IN_PLACE Kernel kernel, int rows) {
    const int row = static_cast<int>(blockIdx.x * warpsPerBlock + threadIdx.y);
    if (row < rows) kernel(row, Warp32{static_cast<int>(threadIdx.x)});
}

}  // namespace

template <class Kernel>
void launchOnCuda(const Kernel& kernel, void* stream) {
    const int rows = kernel.rows();
    if (rows == 0) return;
    const dim3 block(Warp32::count, warpsPerBlock);
    runRows<<<(rows + warpsPerBlock - 1) / warpsPerBlock, block, 0, static_cast<cudaStream_t>(stream)>>>(kernel, rows);
    const cudaError_t status = cudaGetLastError();
    // A kernel's code goes to the GPU at its first launch.
    if (status == cudaErrorMemoryAllocation) throw OutOfMemory("The GPU has no free memory.");
    if (status != cudaSuccess) throw GpuFailure(std::string("The GPU refused a kernel: ") + cudaGetErrorString(status));
}

#define LIMN_DEFINE_LAUNCH(Kernel) template void launchOnCuda<Kernel>(const Kernel&, void*);
LIMN_KERNELS(LIMN_DEFINE_LAUNCH)
LIMN_BATCHES(LIMN_DEFINE_LAUNCH)

}  // namespace limn::learn
