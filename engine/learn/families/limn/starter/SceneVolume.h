#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/geometry/Box.h"
#include "engine/learn/runtime/data/Random.h"

namespace limn::learn {

/// A solid, as a smooth union of ellipsoids and tapering rods. Lengths are in voxels.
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

/// How a solid looks. Every value is in the scene's intensity units.
struct Tissue {
    float value = 0;
    float grain = 0, mottle = 0, drift = 0, fibres = 0;  ///< Fine, medium, coarse and streaky texture.
    float rimWidth = 0, rim = 0;
    float rimFade = 0;                    ///< How much of the rim's contrast comes and goes from one side to the other.
    float blotchShare = 0, blotch = 0;    ///< A second tissue, in patches within the rim.
    int blotchScale = 1;                  ///< 0 fine, 1 medium, 2 coarse.
    float level = -1e9F, aboveLevel = 0;  ///< Gas floats on the side of lower y.
    float softness = 1;                   ///< The width of its edge.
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

/// A cube on which solids are painted, each voxel with an intensity and the number of its part.
class SceneVolume {
public:
    SceneVolume(int side, const Tissue& background, Random& random);

    /// `part` 0 paints intensities alone.
    void paint(const Shape& shape, const Tissue& tissue, std::uint8_t part, Placement placement);
    /// Surrounds everything with a body's wall: a tube along z of muscle, then of the background, then `outside`.
    void enclose(Vec3 centre, Vec3 radii, float fat, float wall, const Tissue& muscle, std::uint8_t part,
                 float outside);

    [[nodiscard]] float clearanceAt(Vec3 at) const { return clearance_[size.nearest(at)]; }
    [[nodiscard]] std::uint8_t partAt(Vec3 at) const { return parts[size.nearest(at)]; }

    Size3 size;
    std::vector<float> values;
    std::vector<std::uint8_t> parts;

private:
    Box trace(const Shape& shape);

    Random& random_;
    std::vector<float> clearance_;  ///< To the nearest solid, up to a few voxels.
    std::vector<float> distance_;   ///< Signed, to the shape being painted.
};

enum class Modality : std::uint8_t { Ct, Mr, Pet };

/// A Gaussian blur along one axis. The edges repeat, or `wrap` around.
void blurAlong(std::vector<float>& values, Size3 size, int axis, float sigma, bool wrap = false);

/// Does to a clean scene what a scanner would: blur, noise of about this deviation, thick slices, and for MR a bias
/// field.
void scan(std::vector<float>& values, Size3 size, Modality modality, float noise, Random& random);

}  // namespace limn::learn
