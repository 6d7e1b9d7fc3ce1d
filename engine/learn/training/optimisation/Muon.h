#pragma once

#include <vector>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/Update.h"
#include "engine/learn/runtime/network/Graph.h"

namespace limn::learn {

/// Evens out the singular values of each hidden layer's step, and takes it. The CPU goes layer by layer. A GPU would
/// spend more on those launches than on their arithmetic, so there the layers are padded with zeros into batches.
class Muon {
public:
    Muon(const std::vector<Layer>& layers, Device device);

    /// Both arrays are flat. Each hidden weight becomes `keep` times itself, less `rate` times its evened step.
    void step(const float* steps, float* weights, float keep, float rate) const;

private:
    /// Layers with the same number of outputs.
    struct Group {
        std::int64_t count = 0, out = 0, fanIn = 0;
        std::int64_t firstLayer = 0, packedAt = 0;
    };

    void stepInBatches(const float* steps, float* weights, float keep, float rate) const;

    Device device_;
    std::vector<Layer> hidden_;
    std::vector<Group> groups_;  ///< The widest last.
    DeviceArray<PackedRow> rows_;
    DeviceArray<float> packed_, evened_, grams_;  ///< The padding of the first and the last stays zero.
};

}  // namespace limn::learn
