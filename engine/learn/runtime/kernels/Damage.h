#pragma once

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// An ellipsoid that is wrongly given to a class, or cut from the mask if that class is the background.
struct Blot {
    Vec3 centre;
    Axes axes;  ///< Each divided by its radius.
    std::uint8_t paint = 0;
    /// Where it may go: a real leak runs into the neighbour under its centre, or into every structure, but not the
    /// gaps.
    enum class Reach : std::uint8_t { Anywhere, OnePart, AllParts };
    Reach reach = Reach::Anywhere;
};

/// Makes a faulty mask from the truth, so that the network meets larger errors than its own.
struct DamageMask {
    static constexpr int maxBlots = 4;

    const std::uint8_t *truth, *parts;
    Size3 size;
    Warp warp;   ///< Moves the outline.
    Vec3 smear;  ///< Thickens it, or thins it, by this much either way.
    bool thicken;
    std::uint8_t drop;  ///< A class to leave out altogether, or 0.
    std::array<Blot, maxBlots> blots;
    int blotCount;
    Warp blotWarp;
    std::uint8_t* mask;

    [[nodiscard]] int rows() const { return size.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const int y = row % size.y, z = row / size.y;
        const std::int64_t start = size.rowStart(row);
        for (int x = lanes.first(); x < size.x; x += Lanes::count) {
            const Vec3 at = warp(vec(x, y, z));
            const std::uint8_t ahead = classAt(at + smear), behind = classAt(at - smear);
            mask[start + x] = (ahead > behind) == thicken ? ahead : behind;
        }
        for (int index = 0; index < blotCount; ++index) {
            const Blot blot = blots[index];
            const std::uint8_t host = parts[size.nearest(blot.centre)];
            for (int x = lanes.first(); x < size.x; x += Lanes::count) {
                const Vec3 along = blot.axes.project(blotWarp(vec(x, y, z)) - blot.centre);
                const std::uint8_t part = parts[start + x];
                const bool allowed = blot.reach == Blot::Reach::Anywhere ||
                                     (blot.reach == Blot::Reach::OnePart ? part == host : part != 0);
                mask[start + x] = along.dot(along) <= 1 && allowed ? blot.paint : mask[start + x];
            }
        }
        for (int x = lanes.first(); x < size.x; x += Lanes::count)
            mask[start + x] = truth[start + x] == outsideScan ? 0 : mask[start + x];
    }

    [[nodiscard]] LIMN_SHARED std::uint8_t classAt(Vec3 at) const {
        const std::uint8_t found = truth[size.nearest(at)];
        return found == outsideScan || found == drop ? 0 : found;
    }
};

}  // namespace limn::learn
