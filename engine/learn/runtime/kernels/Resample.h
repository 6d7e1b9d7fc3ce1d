#pragma once

#include "engine/learn/runtime/kernels/Logits.h"

// From logits on a network's grid to classes on the scan's own voxels.
namespace limn::learn {

/// A voxel's two grid neighbours along one axis.
struct Neighbours {
    int low, high;
    float share;  ///< Of the higher.
};

/// Consecutive voxels or points along an axis.
struct Stretch {
    int begin, end;
};

LIMN_SHARED inline float mix(float low, float high, float share) { return low + (high - low) * share; }

/// Keeps a slab's last plane, because voxels lie between it and the next slab's first.
struct KeepLastPlane {
    Slab slab;
    float* plane;

    [[nodiscard]] int rows() const { return slab.classes * slab.size.y; }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const float* in = slab.row(row / slab.size.y, slab.size.rows() - slab.size.y + row % slab.size.y);
        for (int x = lanes.first(); x < slab.size.x; x += Lanes::count) plane[slab.size.rowStart(row) + x] = in[x];
    }
};

/// Gives each voxel the class whose linearly interpolated logit is highest. Unless it is `exact`, only a class that
/// wins at one of its cell's corners may win within it.
struct InterpolateClasses {
    Slab slab;
    const float* planeBefore;  ///< See KeepLastPlane.
    const std::uint8_t* best;  ///< Of that plane, and then of the slab's.
    const Neighbours *xs, *across, *along;
    const Stretch* cells;  ///< The voxels of a row that share their neighbours.
    int cellCount;
    Size3 size;  ///< In voxels: along x, across, and the planes that `along` starts with.
    std::uint8_t* classes;
    bool exact = false;

    /// One of the four grid rows around a row of voxels.
    struct Line {
        const float* logits;
        std::int64_t classStride;
        const std::uint8_t* best;
    };

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const Neighbours y = across[row % size.y], z = along[row / size.y];
        const std::array<Line, 4> lines{lineAt(y.low, z.low), lineAt(y.high, z.low), lineAt(y.low, z.high),
                                        lineAt(y.high, z.high)};
        const auto logitAt = [&](int target, int x) {
            const auto on = [&](int line) { return lines[line].logits[target * lines[line].classStride + x]; };
            return mix(mix(on(0), on(1), y.share), mix(on(2), on(3), y.share), z.share);
        };
        std::uint8_t* out = classes + size.rowStart(row);
        for (int index = lanes.first(); index < cellCount; index += Lanes::count) {
            const Stretch cell = cells[index];
            const int low = xs[cell.begin].low, high = xs[cell.end - 1].high;
            std::array<std::uint8_t, 8> corners{};
            bool even = true;
            for (int corner = 0; corner < 8; ++corner) {
                corners[corner] = lines[corner / 2].best[corner % 2 == 0 ? low : high];
                even = even && corners[corner] == corners[0];
            }
            for (int x = cell.begin; x < cell.end; ++x) {
                std::uint8_t winner = corners[0];
                float top = -3e38F;
                for (int rival = 0; rival < (exact ? slab.classes : 8) && !even; ++rival) {
                    const std::uint8_t target = exact ? static_cast<std::uint8_t>(rival) : corners[rival];
                    if (!exact && rival > 0 && target == winner) continue;
                    const float logit = mix(logitAt(target, low), logitAt(target, high), xs[x].share);
                    winner = logit > top ? target : winner;
                    top = greater(logit, top);
                }
                out[x] = winner;
            }
        }
    }

    [[nodiscard]] LIMN_SHARED Line lineAt(int y, int plane) const {
        const Size3 n = slab.size;
        const std::uint8_t* winners = best + n.offset(0, y, plane - slab.first + 1);
        if (plane < slab.first) return {planeBefore + n.rowStart(y), n.offset(0, 0, 1), winners};
        return {slab.logits + n.offset(0, y, plane - slab.first), n.voxels(), winners};
    }
};

/// Gives each voxel the class whose logits have the highest sum over the points that it covers, as in AreaResize.
struct AreaResizeClasses {
    Slab slab;
    const std::uint8_t* best;
    const Stretch *xs, *ys, *zs;  ///< The points that each voxel covers.
    Size3 size;
    std::uint8_t* classes;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const Stretch y = ys[row % size.y], z = zs[row / size.y];
        const auto forEachPoint = [&](Stretch along, const auto& visit) {
            for (int k = z.begin; k < z.end; ++k)
                for (int j = y.begin; j < y.end; ++j)
                    for (int i = along.begin; i < along.end; ++i) visit(slab.size.offset(i, j, k));
        };
        Stretch before{0, 0};
        std::uint8_t winner = 0;
        for (int x = lanes.first(); x < size.x; x += Lanes::count) {
            if (xs[x].begin != before.begin || xs[x].end != before.end) {
                before = xs[x];
                winner = best[slab.size.offset(before.begin, y.begin, z.begin)];
                bool even = true;
                forEachPoint(before, [&](std::int64_t at) { even = even && best[at] == winner; });
                float top = -3e38F;
                for (int target = 0; target < slab.classes && !even; ++target) {
                    float sum = 0;
                    forEachPoint(before, [&](std::int64_t at) { sum += slab.row(target, 0)[at]; });
                    winner = sum > top ? static_cast<std::uint8_t>(target) : winner;
                    top = greater(sum, top);
                }
            }
            classes[size.rowStart(row) + x] = winner;
        }
    }
};

}  // namespace limn::learn
