#pragma once

#include <array>

#include "engine/learn/families/limn/scenes/anatomy/Phantom.h"
#include "engine/learn/families/limn/scenes/painting/Scanner.h"

namespace limn::learn {

/// A field of view on a phantom that was posed and deformed into another patient.
struct View {
    std::uint8_t focus = 0;  ///< The part that it was chosen around.
    Slicing slicing{};
    Size3 size{};       ///< Of the volume to paint, which has several planes in a thick slice.
    float pixelMm = 1;  ///< The spacing within a slice.
    float scale = 1;    ///< The patient's size over the phantom's.
    Vec3 centreMm{};    ///< In the phantom.
    Axes stepsMm{};     ///< How far one voxel along each axis moves in the phantom.
    std::array<Warp, 3> warps{};

    /// Where a voxel lies in the phantom, in mm.
    [[nodiscard]] Vec3 place(Vec3 voxel) const {
        Vec3 at = stepsMm * (voxel - size.centre());
        for (const Warp& warp : warps) at = warp(at);
        return at + centreMm;
    }
    [[nodiscard]] Vec3 voxelMm() const {
        Vec3 mm = slicing.spacingMm;
        mm[slicing.axis] /= static_cast<float>(slicing.planes);
        return mm;
    }
};

[[nodiscard]] View drawView(const Phantom& phantom, Modality modality, Random& random);

}  // namespace limn::learn
