#pragma once

#include <functional>

#include "engine/core/volume/Label.h"
#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/inference/ToScan.h"
#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// Is given a run's first voxel, its length along x, and its class.
using RunSink = std::function<void(Size3 start, int length, std::uint8_t target)>;

/// Brings a block of classes back from the device as runs, without the background. That is never more than about a
/// byte for each voxel, and for organs a few thousandths of that.
void downloadRuns(const Device& device, const std::uint8_t* classes, Size3 size, const RunSink& sink);

/// Makes a label map on the scan's grid from logits on a grid that covers it, slab by slab. Logits are
/// interpolated, not classes, so outlines are smooth. That happens on the device, and only runs of labels come back.
class LabelPainter {
public:
    /// Class n is `labels[n - 1]`.
    LabelPainter(const SamplingGrid& grid, const Grid& scan, const LabelScheme& labels, Device device)
        : LabelPainter(interpolationFrom(grid, scan), scan, labels, std::move(device), false) {}
    /// See InterpolateClasses for `exact`.
    LabelPainter(Interpolation neighbours, const Grid& scan, const LabelScheme& labels, Device device, bool exact);

    /// Slabs come in order, and leave no gap.
    void add(const Slab& slab);
    [[nodiscard]] LabelMap take() { return std::move(result_); }

private:
    void paint(const Slab& slab, int planes);

    Orientation orientation_;
    Device device_;
    bool exact_;
    std::vector<LabelValue> valueOf_{0};
    Interpolation neighbours_;
    std::array<DeviceArray<Neighbours>, 3> neighboursThere_;
    DeviceArray<Stretch> cells_;
    DeviceArray<float> planeBefore_;
    DeviceArray<std::uint8_t> best_, classes_;
    int painted_ = 0;  ///< Planes of the scan.
    LabelMap result_;
};

}  // namespace limn::learn
