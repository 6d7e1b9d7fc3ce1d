#pragma once

#include <map>
#include <set>
#include <vector>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/inference/CheckedNetwork.h"
#include "engine/learn/runtime/inference/SlidingWindow.h"
#include "engine/learn/runtime/kernels/Logits.h"
#include "engine/learn/runtime/model/Inputs.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {

/// A network's answer for one window, in the device's memory.
struct Logits {
    Size3 size;
    DeviceArray<float> values;  ///< Class after class.

    [[nodiscard]] Slab slab() const {
        return {values.data(), size, static_cast<int>(std::ssize(values) / size.voxels())};
    }
};

/// A class's lead over the others in a whole volume, gathered on the device slab by slab.
class Margin {
public:
    Margin(const Device& device, Size3 volume, int target)
        : device_(device), volume_(volume), target_(target), codes_(device, volume.voxels()) {}

    void add(const Slab& slab);
    /// To within the steps of MeasureMargin.
    [[nodiscard]] std::vector<float> download() const;

private:
    Device device_;
    Size3 volume_;
    int target_;
    DeviceArray<std::uint8_t> codes_;
};

/// An estimate of what a forward pass needs, in float32.
[[nodiscard]] double bytesForWindow(const Architecture& architecture, Size3 window);
/// Throws Error unless the network can take windows of this size.
void checkWindow(const Architecture& architecture, const std::array<int, 3>& roi);

/// Those that the settings ask for. Throws Error if they ask for some, and the model has learned none.
[[nodiscard]] Mirroring mirroringFor(const Plan& plan, const WindowSettings& windows);
/// A new search for the batch, within the settings' bound and the memory cap. Throws OutOfMemory.
[[nodiscard]] BatchTuner batchTunerFor(const Architecture& architecture, Size3 window, const Device& device,
                                       const WindowSettings& windows);

/// Runs a model's network on one window, or over a volume of any size. Its logits are those of classes, even
/// where the network's outputs are regions.
class Predictor {
public:
    /// Throws Error if the network cannot take windows of the size that is asked for.
    Predictor(const Model& model, const Device& device, const WindowSettings& windows = {});

    [[nodiscard]] const ModelInfo& info() const { return info_; }
    [[nodiscard]] const Plan& plan() const { return plan_; }
    [[nodiscard]] const Device& device() const { return device_; }

    /// From the device's memory.
    void setWeights(const float* weights) { network_.setWeights(weights); }

    /// Prepares the convolutions for windows of this size, on this thread, unless that has been done.
    void warmUp(Size3 window);

    /// One pass, over a window that is on the host.
    [[nodiscard]] Logits look(Size3 size, const std::vector<float>& image, const std::vector<std::uint8_t>& mask,
                              const std::vector<Click>& clicks);

    /// One pass, for a caller that makes all the input channels itself. Any beyond the network's own are left out.
    [[nodiscard]] std::vector<float> logitsOf(Size3 size, const std::vector<float>& inputs);

    /// The logits without clicks, by the window settings. `volume.parts` is the mask, if any.
    /// `ofOutputs` is given them as the network has them, before regions become classes.
    void slide(const VolumeView& volume, const SlabSink& sink, const Progress& progress = {},
               const SlabSink& ofOutputs = {});
    void slide(const NormalisedScan& scan, const SlabSink& sink, const Progress& progress = {});

    /// By how much a class leads the others, given clicks. Windows run one at a time, whatever the settings: a batch
    /// may round differently, and the same clicks must give the same mask.
    [[nodiscard]] std::vector<float> marginOf(int target, const VolumeView& volume, const std::vector<Click>& clicks);

    /// The network with these clicks, for `slideWindows`. It must not outlive the predictor.
    [[nodiscard]] WindowNetwork windowNetwork(std::vector<Click> clicks = {}, Mirroring mirroring = {});
    [[nodiscard]] BatchTuner tunerFor(Size3 window) const {
        return batchTunerFor(plan_.architecture, window, device_, windows_);
    }

    /// A window's default length along an axis: the patch's, or on the CPU a little more if one then covers the volume.
    /// A GPU keeps to the one shape, because each new one costs cuDNN more than many windows would.
    [[nodiscard]] int windowFor(int volume, int patch) const {
        return !device_.isCuda() && volume > patch && 4 * volume <= 5 * patch ? (volume + 7) / 8 * 8 : patch;
    }
    [[nodiscard]] Size3 defaultWindow(Size3 volume) const;

private:
    /// Turns the logits of regions into those of classes, in `scores`.
    [[nodiscard]] Slab byClass(const Slab& slab, DeviceArray<float>& scores) const;

    ModelInfo info_;
    Plan plan_;
    Device device_;
    WindowSettings windows_;
    InputWriter inputWriter_;
    CheckedNetwork network_;
    DeviceArray<ScoreRegions::Region> regions_;
    std::set<std::array<int, 3>> warmed_;
    std::map<std::array<int, 3>, BatchTuner> tuners_;  ///< By window size. What one volume showed serves the next.
};

/// How unsure a model is of a scan: 1 less the Dice that it expects of its own proposal. Throws ForeignScan.
[[nodiscard]] double uncertaintyOf(Predictor& predictor, const Image& scan);

}  // namespace limn::learn
