#pragma once

#include <array>
#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/core/volume/LabelMap.h"
#include "engine/io/demo/Shapes.h"

namespace limn::io::phantom {

/// A scan being painted. Anatomy is given for a standard body; the volume scales, shifts and bends it into one patient.
class PhantomVolume {
public:
    struct Voxel {
        float hounsfield = -1000;
        float room = 100;  ///< The distance to the space that is still free for organs.
        LabelValue label = 0;

        void blend(float distance, float value) { hounsfield = mix(hounsfield, value, coverage(distance)); }
    };
    static constexpr Bounds everywhere{{-400, -400, -400}, {400, 400, 400}};

    explicit PhantomVolume(Random& random);

    /// Calls `paint(point, voxel)` for each voxel in the bounds, and a few around them.
    template <class Paint>
    void visit(const Bounds& bounds, const Paint& paint) {
        const Box box = boxAround(bounds);
        for (int k = box.begin.k; k < box.end.k; ++k)
            for (int j = box.begin.j; j < box.end.j; ++j)
                for (int i = box.begin.i; i < box.end.i; ++i)
                    paint(pointAt(i, j, k), voxels_[grid_.offsetOf({i, j, k})]);
    }

    /// Paints a soft organ. It is moulded by the body wall and by earlier organs, and keeps later ones `gap` away.
    /// `tissue(point, depth)` gives its Hounsfield units.
    template <class Shape, class Tissue>
    void addOrgan(const Bounds& bounds, const Shape& shape, const Tissue& tissue, float gap, LabelValue label = 0) {
        const Vec margin{gap + 2, gap + 2, gap + 2};
        visit({bounds.low - margin, bounds.high + margin}, [&](Vec p, Voxel& voxel) {
            if (voxel.room > 7) return;
            const float distance = clipped(shape(p), voxel.room, 6);
            voxel.room = std::max(voxel.room, gap - distance);
            if (distance < 1.1F) voxel.blend(distance, tissue(p, -distance));
            if (distance < 0) voxel.label = label;
        });
    }

    /// Paints a vessel only where the label is `within`, and changes no label.
    void addVessel(const Tube& tube, float hounsfield, LabelValue within = 0);

    /// Smooth noise from -1 to 1, with features about `sizeMm` across.
    [[nodiscard]] float texture(Vec p, float sizeMm) const;
    [[nodiscard]] LabelValue labelAt(Vec p) const;

    /// With a scanner's blur and noise, in whole Hounsfield units.
    [[nodiscard]] Image scanned(Random& random) const;
    [[nodiscard]] LabelMap labels() const;

private:
    /// Each coordinate is a line along its own axis, plus a wave along each of the other two.
    [[nodiscard]] Vec pointAt(int i, int j, int k) const { return parts_[0][i] + parts_[1][j] + parts_[2][k]; }
    [[nodiscard]] VoxelIndex voxelNear(Vec p) const;
    [[nodiscard]] Box boxAround(const Bounds& bounds) const;

    Grid grid_;
    Vec step_;
    std::array<std::vector<Vec>, 3> parts_;
    std::vector<float> texture_;
    std::vector<Voxel> voxels_;
};

}  // namespace limn::io::phantom
