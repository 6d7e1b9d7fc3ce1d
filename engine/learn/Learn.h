#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/Error.h"
#include "engine/core/segmenter/Segmenter.h"

// Inference, as the other layers see it: no LibTorch type appears here.
namespace limn::learn {

struct Device {
    int cudaIndex = -1;    ///< -1 is the CPU.
    int threads = 1;       ///< For work on the CPU.
    std::string name{};    ///< "CPU", or the card's name.
    std::string reason{};  ///< Why a GPU is not in use, where `auto` fell back to the CPU.

    [[nodiscard]] bool isCuda() const { return cudaIndex >= 0; }
};

class GpuUnavailable : public Error {
public:
    explicit GpuUnavailable(const std::string& problem)
        : Error(problem + " Try --device cpu."), length_(problem.size()) {}
    /// The message without its advice.
    [[nodiscard]] std::string problem() const { return {what(), length_}; }

private:
    std::size_t length_;
};

/// `request` is auto, cpu, cuda or cuda:N. A GPU counts only if a real convolution runs on it.
/// Throws Error if a GPU that was asked for by name cannot be used.
[[nodiscard]] Device chooseDevice(const std::string& request, int threads);

struct ConvolutionCheck {
    std::string precision;     ///< What networks compute in on this device: float32, bfloat16 or float16.
    double relativeError = 0;  ///< Against plain loops in double precision.
    bool passed = false;
};
[[nodiscard]] ConvolutionCheck checkConvolution(const Device& device);
struct ConvolutionSpeed {
    int channels = 0, side = 0;  ///< Of the volume that was convolved, which is larger on a GPU.
    double gigaflops = 0;
};
[[nodiscard]] ConvolutionSpeed timeConvolution(const Device& device);
[[nodiscard]] std::string torchVersion();
[[nodiscard]] bool builtWithCuda();

enum class Blend : std::uint8_t { Constant, Gaussian };

/// How a network covers a whole scan, for proposals and validation. Clicks do not depend on these.
struct WindowSettings {
    /// Even lengths in the model's voxels, along the upright axes. By default, the patch that it was trained on.
    std::optional<std::array<int, 3>> roi{};
    double overlap = 0.25;  ///< From 0 to below 1.
    Blend blend = Blend::Gaussian;
    std::optional<int> largestBatch{};  ///< Only a bound: how many windows run at once is measured.
};

/// Is given a sentence for the user. It may be called from any thread.
using Notify = std::function<void(const std::string&)>;

/// With `notify`, the CPU does what a full or failing GPU cannot, and says so. Without, that is thrown.
[[nodiscard]] std::unique_ptr<Segmenter> loadModel(const std::filesystem::path& file, const Device& device,
                                                   const WindowSettings& windows = {}, const Notify& notify = {});
/// Says of an image how unsure the model is: 1 less the Dice that it expects of its own proposal.
[[nodiscard]] std::function<double(const Image&)> loadDoubt(const std::filesystem::path& file, const Device& device);
[[nodiscard]] ModelInfo readModelInfo(const std::filesystem::path& file);

/// The voxels that lie nearer, along the image's intensities, to `inside` than to `outside`.
[[nodiscard]] Region growFromSeeds(const Image& image, const std::vector<VoxelIndex>& inside,
                                   const std::vector<VoxelIndex>& outside, const Device& device);

}  // namespace limn::learn
