#include "engine/learn/runtime/ChooseDevice.h"

#include <ATen/ops/empty.h>

#include <charconv>
#include <format>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/device/Fallback.h"
#include "engine/learn/runtime/device/Memory.h"
#include "engine/learn/runtime/device/Runtime.h"
#include "engine/learn/runtime/device/Torch.h"
#include "engine/learn/runtime/kernels/Kernel.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/network/Convolution.h"

namespace limn::learn {
namespace {

bool computesRightly(const Device& gpu) {
    const DeviceArray<float> values(gpu, std::vector<float>{1, 2, 0});
    launch(gpu, SumColumns{values.data(), 2, 1, values.data() + 2});
    return values.download()[2] == 3 && checkConvolution(gpu).passed;
}

// Throws, with the reason, unless both LibTorch's kernels and ours run on this GPU.
Device workingGpu(int index, int threads) {
    Device gpu{index, threads, gpuAt(index).name()};
    std::string fault = "has no free memory";
    try {
        bool right = false;
        if (fitsInMemory([&] { right = computesRightly(gpu); })) fault = "computed a wrong result";
        if (right) return gpu;
    } catch (const std::exception& failure) {
        fault = "failed a trial: " + firstLineOf(failure);
    }
    throw Error(gpu.name + " " + fault);
}

int gpuIndexOf(const std::string& request) {
    if (request == "auto" || request == "cuda") return 0;
    int index = -1;
    const char* end = request.data() + request.size();
    if (!request.starts_with("cuda:") || std::from_chars(request.data() + 5, end, index).ptr != end || index < 0)
        throw Error("\"" + request + "\" is not a device. Use auto, cpu, cuda or cuda:N.");
    return index;
}

constexpr int checkChannels = 32, checkSide = 24;

// Noise in (n, z, y, x, channel) order, already rounded to the type that the device computes in.
at::Tensor noise(std::int64_t count, int side, at::ScalarType type) {
    const at::Tensor values = at::empty({count, side, side, side, checkChannels}, at::kFloat);
    for (int index = 0; index < values.numel(); ++index) values.data_ptr<float>()[index] = randomNormal(side, index);
    return values.to(type).to(at::kFloat);
}

// Along the volume's diagonal, for every output channel.
double errorOf(const at::Tensor& result, const at::Tensor& input, const at::Tensor& weight) {
    const auto out = result.accessor<float, 5>(), in = input.accessor<float, 5>(), by = weight.accessor<float, 5>();
    double error = 0, size = 0;
    for (int at = 1; at < checkSide - 1; ++at)
        for (int to = 0; to < checkChannels; ++to) {
            double sum = 0;
            for (int tap = 0; tap < 27; ++tap) {
                const int z = tap / 9, y = tap / 3 % 3, x = tap % 3;
                for (int from = 0; from < checkChannels; ++from)
                    sum += double{in[0][at + z - 1][at + y - 1][at + x - 1][from]} * by[to][z][y][x][from];
            }
            error += std::pow(out[0][to][at][at][at] - sum, 2);
            size += sum * sum;
        }
    return std::sqrt(error / size);
}

ConvolutionSpeed speedAt(const Device& device, int channels, int side) {
    const at::TensorOptions options = at::TensorOptions(torchDevice(device)).dtype(computeType(device));
    // Not zeros, with which a card draws less power and runs faster than it would in use.
    const at::Tensor input = at::empty({1, channels, side, side, side}, options, channelsLast).uniform_(-1, 1);
    const at::Tensor weight = at::empty({channels, channels, 3, 3, 3}, options, channelsLast).uniform_(-1, 1);
    std::ignore = convolve(input, weight, {}, ones);
    constexpr double longEnough = 0.1;
    for (int repeats = 1;; repeats *= 4) {
        const Moment start(device);
        for (int repeat = 0; repeat < repeats; ++repeat) std::ignore = convolve(input, weight, {}, ones);
        const double operations = 2.0 * repeats * std::pow(side, 3) * static_cast<double>(weight.numel());
        if (const double seconds = Moment(device).secondsSince(start); seconds > longEnough)
            return {channels, side, operations / seconds / 1e9};
    }
}

}  // namespace

Device chooseDevice(const std::string& request, int threads) {
    cacheCpuAllocations();
    Device cpu{.threads = threads, .name = "CPU"};
    if (request == "cpu") return cpu;
    const int index = gpuIndexOf(request);
    try {
        return workingGpu(index, threads);
    } catch (const std::exception& failure) {
        cpu.reason = firstLineOf(failure);
    }
    if (request != "auto") throw GpuUnavailable(std::format("Cannot use {}: {}.", request, cpu.reason));
    return cpu;
}

ConvolutionCheck checkConvolution(const Device& device) {
    useOnThisThread(device);
    const at::ScalarType type = computeType(device);
    const at::Tensor input = noise(1, checkSide, type), weight = noise(checkChannels, 3, type);
    const at::Tensor x = input.to(torchDevice(device), type).permute({0, 4, 1, 2, 3});
    const at::Tensor w = weight.to(torchDevice(device), type).permute({0, 4, 1, 2, 3});
    const at::Tensor bias = w.new_zeros({checkChannels});
    const double error = errorOf(convolve(x, w, bias, ones).to(at::kCPU, at::kFloat), input, weight);
    const char* precision = type == at::kFloat ? "float32" : (type == at::kHalf ? "float16" : "bfloat16");
    return {precision, error, error < (type == at::kFloat ? 1e-4 : 1e-2)};
}

// A card needs some hundred gigaflops in one call before its arithmetic, and not the call, takes the time.
ConvolutionSpeed timeConvolution(const Device& device) {
    useOnThisThread(device);
    ConvolutionSpeed speed;
    if (device.isCuda() && fitsInMemory([&] { speed = speedAt(device, 128, 48); })) return speed;
    return speedAt(device, checkChannels, checkSide);
}

}  // namespace limn::learn
