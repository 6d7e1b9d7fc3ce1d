#pragma once

#include "engine/core/volume/Region.h"
#include "engine/learn/runtime/data/SamplingGrid.h"

// From a network's grid back to the scan's own voxels. Logits are interpolated, not classes, so outlines are smooth.
namespace limn::learn {

/// A set of voxels as a field on a grid: above zero inside, and sure of it from about 3.
struct Field {
    SamplingGrid grid;
    Box box;  ///< In the grid's indices. The field is negative from two points beyond it.
    std::vector<float> values;
};

/// Where the grid is coarser than the scan, the outline is drawn onto the image's own edges. `seen` is the image's
/// `channel` on the grid, in the scan's units; without it the outline is only interpolated.
[[nodiscard]] Region toScan(const Field& field, const Image& image, int channel, const std::vector<float>& seen,
                            int threads);

}  // namespace limn::learn
