#include "engine/learn/runtime/data/Area.h"

namespace limn::learn {

std::vector<Stretch> areaSpans(std::int64_t n, std::int64_t m) {
    std::vector<Stretch> spans(m);
    for (std::int64_t index = 0; index < m; ++index)
        spans[index] = {static_cast<int>(index * n / m), static_cast<int>(((index + 1) * n + m - 1) / m)};
    return spans;
}

AreaResize::AreaResize(Size3 from, Size3 to)
    : width_(from.x), spans_{areaSpans(from.x, to.x), areaSpans(from.y, to.y), areaSpans(from.z, to.z)} {}

void AreaResize::row(const Source& source, int y, int z, std::vector<float>& scratch, float* out) const {
    const Stretch ys = spans_[1][y], zs = spans_[2][z];
    scratch.assign(width_, 0);
    for (int k = zs.begin; k < zs.end; ++k)
        for (int j = ys.begin; j < ys.end; ++j) {
            const float* line = source.first + j * source.strides[1] + k * source.strides[2];
            for (int x = 0; x < width_; ++x)
                scratch[x] += bounded(line[x * source.strides[0]], source.low, source.high);
        }
    const int rows = (ys.end - ys.begin) * (zs.end - zs.begin);
    for (const Stretch xs : spans_[0]) {
        float sum = 0;
        for (int x = xs.begin; x < xs.end; ++x) sum += scratch[x];
        *out++ = sum / static_cast<float>(rows * (xs.end - xs.begin));
    }
}

}  // namespace limn::learn
