#pragma once

#include "engine/learn/runtime/kernels/Kernel.h"

// An exact distance transform, in three passes. Start from 0 outside the region and, inside it, from the greatest
// distance that matters. The array's border does not count as outside.
namespace limn::learn {

enum class Metric : std::uint8_t { SquaredEuclidean, Chessboard };

LIMN_SHARED inline float costOf(Metric metric, float steps, float spacing) {
    const float length = steps * spacing;
    return metric == Metric::Chessboard ? std::fabs(length) : length * length;
}

/// Distances are never negative, so their bits compare as integers do, and an integer's minimum is one instruction.
LIMN_SHARED inline int rankOf(float distance) {
    int bits = 0;
    memcpy(&bits, &distance, sizeof bits);
    return bits;
}

/// Of the distance by way of a voxel that has `found` one along the earlier axes.
LIMN_SHARED inline int rankByWayOf(Metric metric, float found, float cost) {
    return metric == Metric::Chessboard ? std::max(rankOf(found), rankOf(cost)) : rankOf(found + cost);
}

/// The first pass, along z. Every voxel is still simply inside or outside, so it counts the steps since the last one
/// outside, up and then down.
struct DistanceScan {
    static constexpr int columns = 256;  ///< To a row of work.

    const float* from;
    float* to;
    Size3 size;
    float spacing;
    Metric metric;

    [[nodiscard]] int rows() const { return (size.x * size.y + columns - 1) / columns; }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        constexpr float never = HUGE_VALF;
        const int plane = size.x * size.y, first = row * columns + lanes.first();
        const int owned = (std::min(plane, (row + 1) * columns) - first + Lanes::count - 1) / Lanes::count;
        std::array<float, columns / Lanes::count> steps{};

        for (float& count : steps) count = never;
        for (int z = 0; z < size.z; ++z) {
            const float* __restrict in = from + size.offset(first, 0, z);
            float* __restrict out = to + size.offset(first, 0, z);
            for (int i = 0; i < owned; ++i)
                out[i * Lanes::count] = steps[i] = in[i * Lanes::count] > 0 ? steps[i] + 1 : 0;
        }
        for (int z = size.z - 1; z >= 0; --z) {
            const float* __restrict in = from + size.offset(first, 0, z);
            float* __restrict out = to + size.offset(first, 0, z);
            for (int i = 0; i < owned; ++i) {
                steps[i] = lesser(steps[i] + 1, out[i * Lanes::count]);
                out[i * Lanes::count] = lesser(in[i * Lanes::count], costOf(metric, steps[i], spacing));
            }
        }
    }
};

/// What each number of steps costs, from -reach to reach. A load is quicker than working it out again.
struct TabulateCosts {
    float* costs;  ///< The table's middle.
    int reach;
    float spacing;
    Metric metric;

    [[nodiscard]] static int rows() { return 1; }
    template <class Lanes>
    LIMN_SHARED void operator()(int /*row*/, Lanes lanes) const {
        for (int steps = lanes.first() - reach; steps <= reach; steps += Lanes::count)
            costs[steps] = costOf(metric, static_cast<float>(steps), spacing);
    }
};

/// The passes along y and then x. A tile of voxels stays in registers and looks ever further along the axis, until
/// nothing further can be nearer. That is more arithmetic than a lower envelope of parabolas, but it is all in vectors,
/// and thin regions cost next to nothing.
template <int Axis>
struct DistanceSearch {
    static constexpr int lines = 8;  ///< Along y, to a row of work. Loads would set the pace unless lines shared them.

    const float* from;
    float* to;
    Size3 size;
    const float* costs;  ///< From TabulateCosts, reaching as far as the axis is long.
    Metric metric;

    [[nodiscard]] LIMN_SHARED int perSlice() const { return (size.y + lines - 1) / lines; }
    [[nodiscard]] int rows() const { return perSlice() * size.z; }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const int top = row % perSlice() * lines, bottom = std::min(top + lines, int{size.y}), z = row / perSlice();
        if constexpr (constexpr int vector = 16; Lanes::count == 1)
            if (size.x >= vector && size.y >= lines) {
                // The last tiles are pulled back to end with the slice.
                const int y = bottom - lines;
                for (int x = 0; x < size.x; x += vector)
                    lower<vector, lines>({std::min(x, size.x - vector), y, z}, top - y);
                return;
            }
        for (int y = top; y < bottom; ++y)
            for (int x = lanes.first(); x < size.x; x += Lanes::count) lower<1, 1>({x, y, z}, 0);
    }

    template <int Width, int Height>
    using Tile = std::array<std::array<int, Width>, Height>;  ///< Of ranks.

    /// The tile's lines before `firstOwn` belong to another row of work.
    template <int Width, int Height>
    LIMN_SHARED void lower(Size3 corner, int firstOwn) const {
        const std::int64_t first = size.offset(corner.x, corner.y, corner.z);
        Tile<Width, Height> tile{};
        for (int y = 0; y < Height; ++y) memcpy(&tile[y], from + first + size.rowStart(y), sizeof tile[y]);
        if (metric == Metric::Chessboard)
            search<Metric::Chessboard, Width, Height>(tile, from + first, corner[Axis]);
        else
            search<Metric::SquaredEuclidean, Width, Height>(tile, from + first, corner[Axis]);
        for (int y = 0; y < Height; ++y)
            if (y >= firstOwn) memcpy(to + first + size.rowStart(y), &tile[y], sizeof tile[y]);
    }

    /// `in` is at the tile's corner, which has `before` voxels before it on the axis. Steps count from there.
    template <Metric How, int Width, int Height>
    LIMN_SHARED void search(Tile<Width, Height>& tile, const float* in, int before) const {
        constexpr int span = Axis == 0 ? Width : Height, atOnce = span > 1 ? 2 : 1;
        const auto greatest = [&] {
            int most = 0;
            LIMN_AS_VECTOR
            for (int x = 0; x < Width; ++x)
                for (int y = 0; y < Height; ++y) most = std::max(most, tile[y][x]);
            return most;
        };
        const auto offer = [&](std::int64_t firstStep) {
            LIMN_AS_VECTOR
            for (int x = 0; x < Width; ++x)
                for (int y = 0; y < Height; ++y)
                    for (int more = 0; more < atOnce; ++more) {
                        const std::int64_t step = firstStep + more;
                        const float found = Axis == 0 ? in[size.rowStart(y) + step] : in[step * size.x + x];
                        tile[y][x] = std::min(tile[y][x], rankByWayOf(How, found, costs[(Axis == 0 ? x : y) - step]));
                    }
        };

        const int after = size[Axis] - span - before;
        int worst = greatest();
        for (int step = 0; step < span && rankOf(costs[1]) < worst; step += atOnce) offer(step);
        // `gap` is how far it has looked to each side. Steps that would pass the border are pulled back.
        for (int gap = 0; gap < std::max(before, after); gap += atOnce) {
            if (gap % 8 == 0 && worst > 0) worst = greatest();
            if (rankOf(costs[gap + 1]) >= worst) break;
            if (gap < before) offer(-std::min(gap + atOnce, before));
            if (gap < after) offer(span + std::min(gap + atOnce, after) - atOnce);
        }
    }
};

using DistanceAcrossRows = DistanceSearch<1>;
using DistanceWithinRows = DistanceSearch<0>;

}  // namespace limn::learn
