#include "engine/io/registration/Padding.h"

#include <cmath>

namespace limn::io::registration {

Spans paddingOf(const Image& image) {
    constexpr int shortestRun = 3, pastTheEdge = 3;
    const int width = image.grid.size[0];
    const float dark = std::lerp(image.min, image.max, 0.02F);
    Spans padding;
    std::size_t edges = 0, edgesInAir = 0;
    for (int row = 0; row < image.grid.size[1] * image.grid.size[2]; ++row) {
        const float* values = &image.voxels[static_cast<std::size_t>(row) * width];
        const auto runFrom = [&](int first, int step) {
            const float value = values[first];
            if (value != image.min && value != 0) return 0;
            int length = 1;
            while (length < width && values[first + length * step] == value) ++length;
            if (length < shortestRun) return 0;
            if (length + pastTheEdge < width) {
                ++edges;
                edgesInAir += values[first + (length + pastTheEdge) * step] < dark ? 1 : 0;
            }
            return length;
        };
        const int left = runFrom(0, 1), right = left < width ? runFrom(width - 1, -1) : 0;
        if (left > 0) append(padding, {row, 0, left});
        if (right > 0) append(padding, {row, width - right, width});
    }
    return edgesInAir * 20 > edges ? padding : Spans();
}

}  // namespace limn::io::registration
