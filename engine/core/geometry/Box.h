#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace limn {

/// Zero-based, in the file's own axis order; i varies fastest in memory.
struct VoxelIndex {
    int i = 0, j = 0, k = 0;

    [[nodiscard]] int operator[](int axis) const { return axis == 0 ? i : (axis == 1 ? j : k); }
    [[nodiscard]] int& operator[](int axis) { return axis == 0 ? i : (axis == 1 ? j : k); }
    bool operator==(const VoxelIndex&) const = default;
};

/// The voxels from `begin` up to, but without, `end`.
struct Box {
    VoxelIndex begin, end;

    [[nodiscard]] static Box around(VoxelIndex v) { return {v, {v.i + 1, v.j + 1, v.k + 1}}; }

    [[nodiscard]] int extent(int axis) const { return std::max(0, end[axis] - begin[axis]); }
    [[nodiscard]] std::size_t voxelCount() const { return static_cast<std::size_t>(extent(0)) * extent(1) * extent(2); }
    [[nodiscard]] bool empty() const { return voxelCount() == 0; }
    [[nodiscard]] bool contains(VoxelIndex v) const {
        return v.i >= begin.i && v.i < end.i && v.j >= begin.j && v.j < end.j && v.k >= begin.k && v.k < end.k;
    }
    /// Where a voxel lies in an array that covers just this box.
    [[nodiscard]] std::size_t offsetOf(VoxelIndex v) const {
        return (static_cast<std::size_t>(v.k - begin.k) * extent(1) + (v.j - begin.j)) * extent(0) + (v.i - begin.i);
    }
    [[nodiscard]] Box united(const Box& other) const {
        if (empty() || other.empty()) return empty() ? other : *this;
        return {{std::min(begin.i, other.begin.i), std::min(begin.j, other.begin.j), std::min(begin.k, other.begin.k)},
                {std::max(end.i, other.end.i), std::max(end.j, other.end.j), std::max(end.k, other.end.k)}};
    }
    [[nodiscard]] Box intersected(const Box& other) const {
        return {{std::max(begin.i, other.begin.i), std::max(begin.j, other.begin.j), std::max(begin.k, other.begin.k)},
                {std::min(end.i, other.end.i), std::min(end.j, other.end.j), std::min(end.k, other.end.k)}};
    }
    [[nodiscard]] Box grown(std::array<int, 3> by) const {
        return {{begin.i - by[0], begin.j - by[1], begin.k - by[2]}, {end.i + by[0], end.j + by[1], end.k + by[2]}};
    }
    bool operator==(const Box&) const = default;
};

/// In the order of `offsetOf`.
template <class Visit>
void forEachVoxel(const Box& box, const Visit& visit) {
    for (int k = box.begin.k; k < box.end.k; ++k)
        for (int j = box.begin.j; j < box.end.j; ++j)
            for (int i = box.begin.i; i < box.end.i; ++i) visit(VoxelIndex{i, j, k});
}

}  // namespace limn
