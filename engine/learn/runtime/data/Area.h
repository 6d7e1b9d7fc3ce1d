#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "engine/learn/runtime/kernels/Resample.h"

namespace limn::learn {

/// PyTorch's "area" resizing, with which DeepEdit squeezes a scan and enlarges its answer: of m points along an axis
/// of n, point i is the plain mean of those from floor(i n / m) up to ceil((i + 1) n / m).
[[nodiscard]] std::vector<Stretch> areaSpans(std::int64_t n, std::int64_t m);

/// Resizes a volume that way, a row at a time.
class AreaResize {
public:
    struct Source {
        const float* first;
        std::array<std::ptrdiff_t, 3> strides;
        float low = -3e38F, high = 3e38F;  ///< Values are clamped before they are averaged.
    };

    AreaResize(Size3 from, Size3 to);

    /// One row of the result. `scratch` is for each thread to keep.
    void row(const Source& source, int y, int z, std::vector<float>& scratch, float* out) const;

private:
    int width_;
    std::array<std::vector<Stretch>, 3> spans_;
};

}  // namespace limn::learn
