#pragma once

#include <array>
#include <vector>

#include "engine/core/geometry/Box.h"
#include "engine/core/volume/LabelMap.h"

namespace limn {

/// Evenly spaced points of a scan. Positions are in upright voxels: see Orientation.
struct Lattice {
    std::array<int, 3> size{};
    std::array<double, 3> origin{}, step{1, 1, 1};
};

/// Where a model could well be wrong about a label, either way.
struct UnsurePlace {
    LabelValue label = 0;
    VoxelIndex at{};  ///< In the middle of the doubt, in the file's own order.
    double radiusMm = 0;
    bool operator==(const UnsurePlace&) const = default;
};

/// What a model makes of a scan beyond its proposal. It refers to neither, and any thread may read it.
/// Labels are in the model's values.
class Evidence {
public:
    virtual ~Evidence() = default;

    /// The logarithm of the odds that each point has the label, x fastest. Empty if the model saw no trace of it.
    [[nodiscard]] virtual std::vector<float> logOdds(LabelValue label, const Lattice& points) const = 0;
    /// A few for each label, first those that could cost it the most Dice.
    [[nodiscard]] virtual std::vector<UnsurePlace> unsurePlaces() const = 0;
};

}  // namespace limn
