#pragma once

#include <vector>

#include "engine/core/geometry/Box.h"

namespace limn::learn::nnunet {

/// Replaces each value over a box by the one that `pick` prefers within `reach` of it along every axis.
template <class Value, class Pick>
void filterByCube(std::vector<Value>& values, const Box& box, int reach, const Pick& pick) {
    std::ptrdiff_t step = 1;
    for (int axis = 0; axis < 3 && reach > 0 && !box.empty(); step *= box.extent(axis++)) {
        const std::vector<Value> before = values;
        const std::ptrdiff_t run = step * box.extent(axis);
        for (std::ptrdiff_t first = 0; first < std::ssize(values); first += run)
            for (std::ptrdiff_t shift = step; shift <= reach * step; shift += step)
                for (std::ptrdiff_t at = first; at + shift < first + run; ++at) {
                    values[at] = pick(values[at], before[at + shift]);
                    values[at + shift] = pick(values[at + shift], before[at]);
                }
    }
}

}  // namespace limn::learn::nnunet
