#pragma once

#include <vector>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/Logits.h"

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

}  // namespace limn::learn
