#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

#include "engine/learn/runtime/data/Random.h"
#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/device/Runtime.h"
#include "engine/learn/runtime/kernels/KernelList.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "tests/gpu/stand-in/SimulatedWarp.h"

namespace limn::learn {

template <class Kernel>
inline constexpr const char* kernelName = "unlisted";
#define LIMN_NAME_KERNEL(Kernel) \
    template <>                  \
    inline constexpr const char* kernelName<Kernel> = #Kernel;
LIMN_KERNELS(LIMN_NAME_KERNEL)
LIMN_BATCHES(LIMN_NAME_KERNEL)

enum class Runner : std::uint8_t { Launcher, WarpsForwards, WarpsBackwards };

/// One run of a case on one device. It owns the case's arrays, fenced in so that a stray write shows.
class Trial {
public:
    Trial(Device device, Runner runner, Size3 caseSize) : size(caseSize), device_(std::move(device)), runner_(runner) {}

    const Size3 size;
    Random random{1};
    std::map<std::string, double> secondsByKernel;

    /// An array whose final values are compared.
    template <class T>
    T* array(const std::vector<T>& values) {
        // Anything but floats and bytes is compared as the integers that it is made of.
        using Number = std::conditional_t<std::is_same_v<T, float> || sizeof(T) < sizeof(int), T, int>;
        const auto* bytes = reinterpret_cast<const std::uint8_t*>(values.data());
        return reinterpret_cast<T*>(add({bytes, bytes + values.size() * sizeof(T)}, &numbersIn<Number>));
    }
    /// For a kernel to fill.
    template <class T = float>
    T* blank(std::int64_t count) {
        return array(std::vector<T>(count, T{77}));
    }
    float* noise(std::int64_t count, float low = -1, float high = 1);
    /// Blocks of classes below `count`, with the volume's last row outside the scan if it `overhangs`.
    std::uint8_t* classes(int count, bool overhangs = false);

    template <class Kernel>
    void run(const Kernel& kernel) {
        const Moment start(device_);
        if (runner_ != Runner::Launcher)
            runOnSimulatedWarps(kernel.rows(), runner_ == Runner::WarpsBackwards, kernel);
        else
            launch(device_, kernel);
        secondsByKernel[kernelName<Kernel>] += Moment(device_).secondsSince(start);
    }
    template <class Kernel>
    void run(const std::vector<Kernel>& kernels) {
        const Moment start(device_);
        if (runner_ != Runner::Launcher)
            for (const Batch<Kernel>& batch : inBatches(kernels))
                runOnSimulatedWarps(batch.rows(), runner_ == Runner::WarpsBackwards, batch);
        else
            launch(device_, kernels);
        secondsByKernel[kernelName<Batch<Kernel>>] += Moment(device_).secondsSince(start);
    }

    /// Throws Error, saying where, unless both trials ended with the same values and changed some.
    void compareWith(const Trial& reference) const;

private:
    using Bytes = std::vector<std::uint8_t>;
    using Reader = std::vector<double> (*)(const Bytes&);
    struct Fenced {
        DeviceArray<std::uint8_t> memory;
        Bytes start;
        Reader read;

        [[nodiscard]] Bytes now() const;
    };

    template <class Number>
    static std::vector<double> numbersIn(const Bytes& bytes) {
        std::vector<Number> numbers(bytes.size() / sizeof(Number));
        std::memcpy(numbers.data(), bytes.data(), bytes.size());
        return {numbers.begin(), numbers.end()};
    }
    std::uint8_t* add(Bytes bytes, Reader read);

    Device device_;
    Runner runner_;
    std::vector<Fenced> arrays_;
};

struct KernelCase {
    std::string name;
    std::function<void(Trial&)> run;
};

/// Between them they run every kernel of KernelList.h.
[[nodiscard]] std::vector<KernelCase> kernelCases();
/// Those of them that only MONAI's networks and recipes use.
[[nodiscard]] std::vector<KernelCase> monaiKernelCases();
/// Those that bring a network's answer back.
[[nodiscard]] std::vector<KernelCase> inferenceKernelCases();
/// Each has a fault that only a warp would show.
[[nodiscard]] std::vector<KernelCase> faultyCases();

}  // namespace limn::learn
