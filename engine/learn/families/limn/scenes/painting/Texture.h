#pragma once

#include <array>
#include <vector>

#include "engine/learn/runtime/data/Random.h"

namespace limn::learn {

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

/// Smooth noises of deviation 1 that repeat every 64 voxels, read from a random offset.
class Texture {
public:
    explicit Texture(Random& random);

    /// Scales 0 to 2 are fine, medium and coarse; 3 runs in streaks along z.
    [[nodiscard]] float at(int scale, int x, int y, int z) const {
        return noises_[scale][tile.offset((x + shift_.x) & 63, (y + shift_.y) & 63, (z + shift_.z) & 63)];
    }

    /// The tissue's value at a voxel that lies `depth` below its surface.
    [[nodiscard]] float shade(const Tissue& tissue, float depth, int x, int y, int z) const {
        float value = tissue.value;
        if (tissue.blotchShare > 0) {
            const float excess = at(tissue.blotchScale, x + 31, y + 17, z) - 3.4F * (0.5F - tissue.blotchShare);
            value += (tissue.blotch - value) * bounded(0.5F + 2.5F * excess, 0, 1);
        }
        value += (tissue.aboveLevel - value) * bounded(tissue.level - static_cast<float>(y), 0, 1);
        if (tissue.rimWidth > 0) {
            const float width = tissue.rimWidth * (1 + 0.25F * at(1, x + 11, y, z + 29));
            const float strength = greater(0.1F, 1 + tissue.rimFade * at(2, x + 23, y + 41, z));
            value += (tissue.rim - value) * strength * bounded(width - depth + 0.5F, 0, 1);
        }
        return value + tissue.grain * at(0, x, y, z) + tissue.mottle * at(1, x, y, z) + tissue.drift * at(2, x, y, z) +
               tissue.fibres * at(3, x, y, z);
    }

private:
    static constexpr Size3 tile{64, 64, 64};
    using Noises = std::array<std::vector<float>, 4>;
    static const Noises& noises();

    const Noises& noises_ = noises();
    Size3 shift_;
};

}  // namespace limn::learn
