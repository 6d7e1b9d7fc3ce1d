#pragma once

#include "engine/core/segmenter/Probabilities.h"
#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/inference/ToScan.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn {

/// As LabelPainter, but for the probabilities of a network's own outputs. It works on the host.
class ProbabilityPainter {
public:
    ProbabilityPainter(Interpolation neighbours, const Grid& scan, const Plan& plan, const LabelScheme& labels,
                       Device device);

    void add(const Slab& slab);
    [[nodiscard]] Probabilities take() { return std::move(result_); }

private:
    /// `line` holds each output's logits along the grid's x.
    void paintRow(const std::vector<float>& line, int outputs, VoxelIndex first);

    Interpolation neighbours_;
    Orientation orientation_;
    Device device_;
    std::vector<float> planes_;  ///< Output after output: the last plane of the slab before, and then the slab's.
    int painted_ = 0;
    Probabilities result_;
};

}  // namespace limn::learn
