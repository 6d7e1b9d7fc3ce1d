#include "engine/learn/runtime/device/Runtime.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/record_function.h>
#include <torch/version.h>

#include <cstdlib>
#include <utility>

#include "engine/core/platform/CpuBudget.h"
#include "engine/core/platform/Process.h"
#include "engine/learn/runtime/device/Torch.h"

namespace limn::learn {
namespace {

// LLVM's OpenMP runtime, which Limn is built with, spins for 200 ms before it sleeps. GCC's has no such setting.
void setSleepingAtOnce(bool atOnce) {
    static const auto get = reinterpret_cast<int (*)()>(loadedFunction("kmp_get_blocktime"));
    static const auto set = reinterpret_cast<void (*)(int)>(loadedFunction("kmp_set_blocktime"));
    thread_local bool wasAtOnce = false;
    if (get == nullptr || set == nullptr || std::exchange(wasAtOnce, atOnce) == atOnce) return;
    thread_local const int usual = get();
    set(atOnce ? 0 : usual);
}

}  // namespace

std::string torchVersion() { return TORCH_VERSION; }

bool builtWithCuda() {
#ifdef LIMN_CUDA
    return true;
#else
    return false;
#endif
}

at::Device torchDevice(const Device& device) {
    if (!device.isCuda() || !gpuAt(device.cudaIndex).isReal()) return at::kCPU;
    return {at::kCUDA, static_cast<at::DeviceIndex>(device.cudaIndex)};
}

at::ScalarType computeType(const Device& device) {
    if (device.isCuda()) {
        const Precision precision = gpuAt(device.cudaIndex).precision();
        return precision == Precision::Float32 ? at::kFloat
                                               : (precision == Precision::Float16 ? at::kHalf : at::kBFloat16);
    }
#ifdef __x86_64__
    // oneDNN has no bfloat16 code left when this variable holds it to an older instruction set.
    static const bool heldBack = std::getenv("ONEDNN_MAX_CPU_ISA") != nullptr;
    if (__builtin_cpu_supports("avx512bf16") && !heldBack) return at::kBFloat16;
#endif
    return at::kFloat;
}

bool needsLossScaling(const Device& device) { return computeType(device) == at::kHalf; }

void useRepeatableAlgorithms() {
    ::setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", 0);  // Read when cuBLAS is first used.
    at::Context& context = at::globalContext();
    context.setBenchmarkCuDNN(false);  // Which algorithm wins a race differs from run to run.
    context.setDeterministicCuDNN(true);
    context.setDeterministicAlgorithms(true, false);
    context.setDeterministicFillUninitializedMemory(false);  // Nothing here reads what it has not written.
}

void useFastestAlgorithms(bool races) {
    at::Context& context = at::globalContext();
    if (context.deterministicAlgorithms()) return;
    context.setDeterministicCuDNN(false);
    context.setBenchmarkCuDNN(races);
}

void useOnThisThread(const Device& device) {
    thread_local int current = -1;
    if (const int before = std::exchange(current, device.cudaIndex); before >= 0 && before != current)
        gpuAt(before).leave();
    // LibTorch asks what the current GPU can do before it moves to a convolution's own.
    if (device.isCuda()) gpuAt(device.cudaIndex).makeCurrent();
    // This sets the count for oneDNN and MKL too.
    if (const int threads = threadsAllowed(device.threads); at::get_num_threads() != threads)
        at::set_num_threads(threads);
    setSleepingAtOnce(coresAreCrowded());
}

Moment::Moment(const Device& device) : event_(device.isCuda() ? gpuAt(device.cudaIndex).record() : nullptr) {}

void Moment::wait() const {
    RECORD_USER_SCOPE("limn::waitForMoment");
    if (event_) event_->wait();
}

double Moment::secondsSince(const Moment& earlier) const {
    RECORD_USER_SCOPE("limn::waitForMoment");
    return event_ ? event_->secondsSince(*earlier.event_)
                  : std::chrono::duration<double>(time_ - earlier.time_).count();
}

Moment onCopyStream(const Device& device, const Moment& after, const std::function<void()>& copies) {
    std::optional<Moment> done;
    const auto copyAndMark = [&] {
        copies();
        done.emplace(device);
    };
    if (device.isCuda())
        gpuAt(device.cudaIndex).onCopyStream(*after.event_, copyAndMark);
    else
        copyAndMark();
    return *done;
}

}  // namespace limn::learn
