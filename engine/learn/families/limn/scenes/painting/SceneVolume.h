#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/geometry/Box.h"
#include "engine/learn/families/limn/scenes/painting/Texture.h"

namespace limn::learn {

/// A solid, as a smooth union of ellipsoids and tapering rods.
struct Shape {
    struct Lump {
        Vec3 centre, radii;
        Axes axes{};
        bool drum = false;  ///< Flat at both ends of its third axis.
        bool cuts = false;  ///< Taken out of what came before it.
    };
    struct Rod {
        Vec3 from, to;
        float fromRadius, toRadius;
    };

    std::vector<Rod> rods{};
    std::vector<Lump> lumps{};
    float blend = 2;                  ///< The width of the fillet where pieces meet.
    float bumps = 0, undulation = 0;  ///< How far the surface strays over short and long distances.
};

/// How a solid treats what is there already.
struct Placement {
    enum class Kind : std::uint8_t {
        Moulded,  ///< Gives way to it, and keeps `gap` away.
        Over,     ///< Covers it.
        Within,   ///< Shows only inside `host`.
    };
    Kind kind = Kind::Moulded;
    float gap = 0;
    std::uint8_t host = 0;
};

/// A volume on which solids are painted, each voxel with an intensity and the number of its part.
class SceneVolume {
public:
    /// A cube of one tissue, in which lengths are in voxels.
    SceneVolume(int side, const Tissue& background, Random& random);
    /// An empty one, in which lengths are in the unit of `spacing`.
    SceneVolume(Size3 voxels, Vec3 spacing, Random& random);

    /// Makes moulded solids give way to something that was not painted, given each voxel's signed distance to it.
    void avoid(std::vector<float> distances);

    /// `part` 0 paints intensities alone.
    void paint(const Shape& shape, const Tissue& tissue, std::uint8_t part, Placement placement);
    /// Surrounds everything with a body's wall: a tube along z of muscle, then of the background, then `outside`.
    void enclose(Vec3 centre, Vec3 radii, float fat, float wall, const Tissue& muscle, std::uint8_t part,
                 float outside);

    [[nodiscard]] float clearanceAt(Vec3 at) const { return clearance_[nearest(at)]; }
    [[nodiscard]] std::uint8_t partAt(Vec3 at) const { return parts[nearest(at)]; }
    [[nodiscard]] std::int64_t nearest(Vec3 at) const { return size.nearest(at * perSpacing_); }

    Size3 size;
    std::vector<float> values;
    std::vector<std::uint8_t> parts;

private:
    Box trace(const Shape& shape);

    Random& random_;
    Vec3 spacing_, perSpacing_;
    std::vector<float> clearance_;  ///< To the nearest solid, up to a few voxels. Only moulding needs it.
    std::vector<float> distance_;   ///< Signed, to the shape being painted.
};

}  // namespace limn::learn
