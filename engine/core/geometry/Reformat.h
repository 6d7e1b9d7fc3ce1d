#pragma once

#include <array>
#include <cstdint>

#include "engine/core/geometry/Vectors.h"

namespace limn {

/// How the three planes are cut from a scan: turned together, and thickened into slabs.
struct Reformat {
    enum class Slab : std::uint8_t { Maximum, Minimum, Mean };
    static constexpr double thickestMm = 200;
    using Axes = std::array<Vector3, 3>;
    static constexpr Axes upright{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

    Axes axes = upright;  ///< The planes' own, in terms of the scan's upright ones.
    double slabMm = 0;    ///< 0 for plain slices.
    Slab slab = Slab::Maximum;

    [[nodiscard]] bool isOblique() const { return axes != upright; }
    /// About one of its own axes.
    void turn(int axis, double radians) {
        Vector3 &u = axes[(axis + 1) % 3], &v = axes[(axis + 2) % 3];
        u = unit(plus(plus({}, u, std::cos(radians)), v, std::sin(radians)));
        v = unit(cross(axes[axis], u));
    }
    bool operator==(const Reformat&) const = default;
};

}  // namespace limn
