#pragma once

#include <array>
#include <cmath>

#include "engine/core/geometry/Vectors.h"

namespace limn {

struct Ruler {
    std::array<Vector3, 2> ends{};  ///< LPS.

    [[nodiscard]] double lengthMm() const {
        return std::hypot(ends[1][0] - ends[0][0], ends[1][1] - ends[0][1], ends[1][2] - ends[0][2]);
    }
    bool operator==(const Ruler&) const = default;
};

}  // namespace limn
