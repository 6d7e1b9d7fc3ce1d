#include "engine/learn/runtime/data/SamplingGrid.h"

#include "engine/core/geometry/Orientation.h"
#include "engine/core/platform/CpuBudget.h"

namespace limn::learn {

std::vector<Stretch> areaSpans(std::int64_t n, std::int64_t m) {
    std::vector<Stretch> spans(m);
    for (std::int64_t index = 0; index < m; ++index)
        spans[index] = {static_cast<int>(index * n / m), static_cast<int>(((index + 1) * n + m - 1) / m)};
    return spans;
}

std::vector<float> areaResized(const Image& image, int channel, Size3 size, std::array<float, 2> bounds, int threads,
                               const std::stop_token& stop) {
    const Orientation orientation(image.grid);
    const std::array<int, 3> from = orientation.uprightGrid().size;
    const std::array spans{areaSpans(from[0], size.x), areaSpans(from[1], size.y), areaSpans(from[2], size.z)};
    std::vector<float> values(size.voxels());
#pragma omp parallel for num_threads(threadsAllowed(threads)) schedule(static)
    for (int row = 0; row < size.rows(); ++row) {
        if (stop.stop_requested()) continue;
        const Stretch ys = spans[1][row % size.y], zs = spans[2][row / size.y];
        const auto [low, high] = bounds;
        const std::ptrdiff_t stride = orientation.fileStride(0);
        std::vector<float> sums(from[0]);
        for (int k = zs.begin; k < zs.end; ++k)
            for (int j = ys.begin; j < ys.end; ++j) {
                const float* line = image.channel(channel).data() + orientation.fileOffset({0, j, k});
                for (std::ptrdiff_t x = 0; x < std::ssize(sums); ++x) sums[x] += bounded(line[x * stride], low, high);
            }
        const int rows = (ys.end - ys.begin) * (zs.end - zs.begin);
        float* out = values.data() + size.rowStart(row);
        for (const Stretch xs : spans[0]) {
            float sum = 0;
            for (int x = xs.begin; x < xs.end; ++x) sum += sums[x];
            *out++ = sum / static_cast<float>(rows * (xs.end - xs.begin));
        }
    }
    return values;
}

}  // namespace limn::learn
