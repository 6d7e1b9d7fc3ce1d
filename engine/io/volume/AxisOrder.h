#pragma once

#include <vector>

#include "engine/core/geometry/Orientation.h"

// Grids that hold the same voxels, with their axes swapped or flipped.
namespace limn::io {

[[nodiscard]] inline bool sameButForOrder(const Grid& a, const Grid& b) {
    return a.matches(b) || Orientation(a).uprightGrid().matches(Orientation(b).uprightGrid());
}

template <class Value>
[[nodiscard]] std::vector<Value> reordered(std::vector<Value> values, const Grid& own, const Grid& onto) {
    if (onto.matches(own)) return values;
    const Orientation from(own), to(onto);
    const auto size = to.uprightGrid().size;
    std::vector<Value> result(values.size());
    for (std::size_t first = 0; first < values.size(); first += onto.voxelCount())
        for (int k = 0; k < size[2]; ++k)
            for (int j = 0; j < size[1]; ++j)
                for (int i = 0; i < size[0]; ++i)
                    result[first + to.fileOffset({i, j, k})] = values[first + from.fileOffset({i, j, k})];
    return result;
}

}  // namespace limn::io
