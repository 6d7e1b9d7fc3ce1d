#include "engine/core/platform/CpuBudget.h"
#include "engine/learn/runtime/kernels/KernelList.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {
namespace {

// The same loop for each instruction set. The local copy tells the compiler that no store can change the settings.
template <class Kernel>
[[gnu::flatten]] void runRows(const Kernel& shared, int begin, int end) {
    const Kernel kernel = shared;
    for (int row = begin; row < end; ++row) kernel(row, OneLane{});
}

#ifdef __x86_64__
template <class Kernel>
[[gnu::flatten, gnu::target("avx2,fma,bmi2")]] void runRowsAvx2(const Kernel& kernel, int begin, int end) {
    runRows(kernel, begin, end);
}

template <class Kernel>
[[gnu::flatten, gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,bmi2")]] void runRowsAvx512(
    const Kernel& kernel, int begin, int end) {
    runRows(kernel, begin, end);
}
#endif

template <class Kernel>
auto fastestLoop() {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) return &runRowsAvx512<Kernel>;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &runRowsAvx2<Kernel>;
#endif
    return &runRows<Kernel>;
}

}  // namespace

template <class Kernel>
void launchOnCpu(const Kernel& kernel, int threads) {
    const auto loop = fastestLoop<Kernel>();
    const int rows = kernel.rows();
    threads = threadsAllowed(threads);
    if (threads == 1 || rows < 16) {
        loop(kernel, 0, rows);
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int part = 0; part < threads; ++part)
        loop(kernel, static_cast<int>(std::int64_t{rows} * part / threads),
             static_cast<int>(std::int64_t{rows} * (part + 1) / threads));
}

#define LIMN_DEFINE_LAUNCH(Kernel) template void launchOnCpu<Kernel>(const Kernel&, int);
LIMN_KERNELS(LIMN_DEFINE_LAUNCH)

}  // namespace limn::learn
