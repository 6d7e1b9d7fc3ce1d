#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace limn::io {

/// The least and the greatest of all values that were added.
struct ValueRange {
    float min = HUGE_VALF, max = -HUGE_VALF;
    bool finite = true;  ///< Whether none was NaN or infinite.

    void add(std::span<const float> values);
    void add(const ValueRange& other) {
        *this = {std::min(min, other.min), std::max(max, other.max), finite && other.finite};
    }
};

}  // namespace limn::io
