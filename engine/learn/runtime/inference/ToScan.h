#pragma once

#include "engine/core/volume/Label.h"
#include "engine/learn/runtime/data/SamplingGrid.h"
#include "engine/learn/runtime/inference/Predictor.h"

// From a network's lattice back to the scan's own voxels. Logits are interpolated, not classes, so outlines are smooth.
namespace limn::learn {

/// A set of voxels as a field on a lattice: above zero inside, and sure of it from about 3.
struct Field {
    SamplingGrid lattice;
    Box box;  ///< In the lattice's indices. The field is negative from two points beyond it.
    std::vector<float> values;
};

/// Where the lattice is coarser than the scan, the outline is drawn onto the image's own edges. `seen` is the image on
/// the lattice, in the scan's units; without it the outline is only interpolated.
[[nodiscard]] Region toScan(const Field& field, const Image& image, const std::vector<float>& seen, int threads);

}  // namespace limn::learn
