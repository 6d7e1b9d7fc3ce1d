#include <format>
#include <iostream>
#include <string_view>

#include "engine/core/Error.h"
#include "engine/core/platform/CpuBudget.h"
#include "engine/learn/runtime/ChooseDevice.h"
#include "engine/learn/runtime/device/GpuFit.h"
#include "tests/gpu/checks/FeedCheck.h"
#include "tests/gpu/checks/InferenceCheck.h"
#include "tests/gpu/checks/StepCheck.h"
#include "tests/gpu/checks/TrainerCheck.h"
#include "tests/gpu/checks/Trial.h"
#include "tests/gpu/stand-in/Ballast.h"
#include "tests/gpu/stand-in/StandInGpu.h"

namespace limn::learn {
namespace {

constexpr int skipped = 77;
constexpr std::string_view usage = R"(Usage: limn-gpu-check [cuda | cuda:N | stand-in | threads | warps] [small]

Compares every kernel, every network and a training step with the CPU's, and times both. Then trains for an epoch.
  cuda      On a GPU (the default). With none, the exit status is 77.
  stand-in  On a stand-in for a GPU, which takes its branches in main memory.
  threads   On three CPU threads, against one.
  warps     The kernels alone, on simulated warps of 32 lanes.
  small     Only the kernels at small sizes, and the cache's copies: what compute-sanitizer has time for.
)";

// Narrower than a warp, and wider than two.
const std::vector<Size3> smallSizes{{5, 3, 2}, {71, 5, 17}};

using Seconds = std::map<std::string, double>;

struct Comparison {
    Device device, reference;
    std::vector<Runner> runners{Runner::Launcher};
    std::vector<Size3> sizes = smallSizes;
    Seconds seconds{}, referenceSeconds{};  ///< At the last size, when each kernel has run before.

    /// What is wrong, or nothing.
    std::string faultOf(const KernelCase& kernelCase) {
        for (const Size3 size : sizes) try {
                Trial expected(reference, Runner::Launcher, size);
                kernelCase.run(expected);
                for (const auto& [name, time] : expected.secondsByKernel) referenceSeconds[name] = time;
                for (const Runner runner : runners) {
                    Trial found(device, runner, size);
                    kernelCase.run(found);
                    found.compareWith(expected);
                    for (const auto& [name, time] : found.secondsByKernel) seconds[name] = time;
                }
            } catch (const std::exception& fault) {
                return std::format("at {} x {} x {}, {}", size.x, size.y, size.z, fault.what());
            }
        return {};
    }
};

int checkKernels(Comparison& comparison) {
    int failures = 0;
    for (const KernelCase& kernelCase : kernelCases()) {
        const std::string fault = comparison.faultOf(kernelCase);
        std::cout << (fault.empty() ? "ok      " + kernelCase.name : "FAILED  " + kernelCase.name + ": " + fault)
                  << '\n';
        failures += fault.empty() ? 0 : 1;
    }
#define LIMN_QUOTE_KERNEL(Kernel) #Kernel,
    for (const char* name : {LIMN_KERNELS(LIMN_QUOTE_KERNEL) LIMN_BATCHES(LIMN_QUOTE_KERNEL)})
        if (!comparison.referenceSeconds.contains(name)) {
            std::cout << "FAILED  " << name << " is in no case. Add one to tests/gpu/KernelCases.cpp.\n";
            ++failures;
        }
    return failures;
}

int checkOnWarps() {
    Comparison comparison{{}, {}, {Runner::WarpsForwards, Runner::WarpsBackwards}};
    int failures = checkKernels(comparison);
    for (const KernelCase& planted : faultyCases()) {
        const std::string fault = comparison.faultOf(planted);
        std::cout << std::format("{:<8}a kernel that {} is {}\n", fault.empty() ? "FAILED" : "ok", planted.name,
                                 fault.empty() ? "not caught" : "caught: " + fault);
        failures += fault.empty() ? 1 : 0;
    }
    return failures;
}

void printTimes(Comparison& comparison) {
    const auto heading = [](const Device& of) { return of.isCuda() ? of.name : std::format("CPU x {}", of.threads); };
    const Size3 size = comparison.sizes.back();
    std::cout << std::format("\nMilliseconds for a case's launches at {} x {} x {}\n{:<20}{:>24}{:>12}\n", size.x,
                             size.y, size.z, "", heading(comparison.device), heading(comparison.reference));
    for (const auto& [name, seconds] : comparison.seconds)
        std::cout << std::format("{:<20}{:>24.3f}{:>12.3f}\n", name, 1e3 * seconds,
                                 1e3 * comparison.referenceSeconds[name]);
    std::cout << '\n';
}

// A failure does not stop the later checks, so that one run shows every fault.
int checkOn(const Device& device, const Device& reference, bool small) {
    Comparison comparison{device, reference};
    if (isRealGpu(device) && !small) comparison.sizes.push_back({128, 64, 64});
    int failures = checkKernels(comparison);
    const auto check = [&](const char* name, const std::function<void()>& work) {
        try {
            work();
            std::cout << "ok      " << name << '\n';
        } catch (const std::exception& fault) {
            std::cout << "FAILED  " << name << ": " << fault.what() << '\n';
            ++failures;
        }
    };
    check("patches from each tier of the cache", [&] { checkFeeding(device, reference); });
    if (small) return failures;

    printTimes(comparison);
    check("networks", [&] { checkInference(device, reference); });
    check("a training step", [&] { checkTrainingStep(device, reference, isRealGpu(device) ? 48 : 16); });
    // Three threads on fewer cores would take long.
    check("an epoch", [&] { checkTrainer(device.isCuda() ? device : reference); });
    // Last, when every library has started and has the memory that it keeps.
    if (device.isCuda()) check("a pass on a full GPU, and after it", [&] { checkRecoveryFromFullMemory(device); });
    return failures;
}

int run(const std::string& mode, bool small) {
    const auto checkBeside = [&](const Device& device, int threads) {
        return checkOn(device, chooseDevice("cpu", threads), small) == 0 ? 0 : 1;
    };
    if (mode == "warps") return checkOnWarps() == 0 ? 0 : 1;
    if (mode == "threads") return checkBeside(chooseDevice("cpu", 3), 1);
    if (mode == "stand-in") {
        const StandInGpu gpu(600'000'000, Precision::BFloat16);
        return checkBeside(chooseDevice("cuda", usableCores()), usableCores());
    }
    if (!mode.starts_with("cuda")) {
        std::cerr << usage;
        return 2;
    }
    // Only a GPU's absence is a reason to skip. One that is there and computes wrongly is a failure.
    if (!gpuIsPresent()) {
        std::cout << "SKIPPED: nothing was run on a GPU, because " << chooseDevice("auto", 1).reason << ".\n";
        return skipped;
    }
    return checkBeside(chooseDevice(mode, usableCores()), usableCores());
}

}  // namespace
}  // namespace limn::learn

int main(int count, char** arguments) {
    std::cout << std::unitbuf;  // What came before a crash or the time limit must not be lost.
    try {
        return limn::learn::run(count > 1 ? arguments[1] : "cuda",
                                count > 2 && std::string_view(arguments[2]) == "small");
    } catch (const std::exception& failure) {
        std::cout << "FAILED  " << failure.what() << '\n';
        return 1;
    }
}
