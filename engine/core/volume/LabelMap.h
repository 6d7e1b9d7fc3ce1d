#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/core/geometry/Grid.h"

namespace limn {

/// A label's stored value. 0 is the background.
using LabelValue = std::uint16_t;

/// In a large one, long stretches of background take no memory until they are written.
struct LabelMap {
    Grid grid;
    std::vector<LabelValue> voxels;

    LabelMap() = default;
    explicit LabelMap(const Grid& on);
    LabelMap(const LabelMap& other);
    LabelMap(LabelMap&&) = default;
    LabelMap& operator=(const LabelMap& other) { return *this = LabelMap(other); }
    LabelMap& operator=(LabelMap&&) = default;
    ~LabelMap() = default;

    /// For filling one whose voxels are reserved.
    void append(std::span<const LabelValue> values);

    [[nodiscard]] LabelValue at(VoxelIndex voxel) const { return voxels[grid.offsetOf(voxel)]; }
    [[nodiscard]] LabelValue& at(VoxelIndex voxel) { return voxels[grid.offsetOf(voxel)]; }
};

}  // namespace limn
