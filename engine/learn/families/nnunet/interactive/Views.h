#pragma once

#include "engine/learn/families/nnunet/interactive/Marks.h"
#include "engine/learn/families/nnunet/pipeline/Preprocessing.h"

namespace limn::learn::nnunet {

/// The network's inputs for any box of one scan, which may reach beyond it, with the same prompts.
struct Views {
    const Image& scan;
    const Grid& order;
    const Standardisation& standardised;
    std::vector<Mark> marks;
    Size3 patch;
    int threads;

    /// The box is shrunk to the patch. `zoom` says by how much thin marks are thickened first.
    [[nodiscard]] std::vector<float> inputsFor(const Box& view, double zoom, const Region& mask) const;
    [[nodiscard]] Box boxAround(VoxelIndex centre, double zoom) const;
    [[nodiscard]] Box inScan(const Box& box) const {
        return box.intersected(Orientation(order).uprightGrid().bounds());
    }
};

}  // namespace limn::learn::nnunet
