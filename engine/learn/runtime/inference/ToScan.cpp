#include "engine/learn/runtime/inference/ToScan.h"

#include <algorithm>
#include <cmath>

#include "engine/core/segmenter/InputProfile.h"

namespace limn::learn {
namespace {

// The four grid rows around a row of voxels.
struct Rows {
    Rows(Size3 size, Neighbours y, Neighbours z)
        : starts{size.offset(0, y.low, z.low), size.offset(0, y.high, z.low), size.offset(0, y.low, z.high),
                 size.offset(0, y.high, z.high)},
          yShare(y.share),
          zShare(z.share) {}

    [[nodiscard]] float at(const float* field, int x) const {
        return mix(mix(field[starts[0] + x], field[starts[1] + x], yShare),
                   mix(field[starts[2] + x], field[starts[3] + x], yShare), zShare);
    }

    std::array<std::int64_t, 4> starts;
    float yShare, zShare;
};

// The scan's noise, squared: from the median step between voxels that are neighbours within a slice, over a box.
float noiseVariance(const float* image, const Orientation& orientation, const Box& box) {
    const std::array<double, 3>& spacing = orientation.uprightGrid().spacingMm;
    const auto axis = static_cast<int>(std::ranges::min_element(spacing) - spacing.begin());
    std::vector<float> steps;
    for (std::uint32_t sample = 0; sample < 512 && box.extent(axis) > 1; ++sample) {
        VoxelIndex voxel;
        for (int along = 0; along < 3; ++along)
            voxel[along] = box.begin[along] +
                           static_cast<int>(randomBits(along, sample) % (box.extent(along) - (along == axis ? 1 : 0)));
        const float* at = image + orientation.fileOffset(voxel);
        steps.push_back(std::abs(at[orientation.fileStride(axis)] - *at));
    }
    if (steps.empty()) return 0;
    const float median = quantileOf(steps, 0.5);
    return median * median;
}

// A guided filter's slopes: how the score follows the intensity around each point of the outline. Where the contrast
// there is lost in the noise, the slope falls to nothing and the network's smooth outline stands.
std::vector<float> slopesAtOutline(const std::vector<float>& score, const std::vector<float>& seen, Size3 size,
                                   const Box& box, float noise, int threads) {
    constexpr float damping = 16;
    std::vector<float> slopes(score.size());
    const Box inner = box.intersected({{1, 1, 1}, {size.x - 1, size.y - 1, size.z - 1}});
    const std::int64_t plane = size.offset(0, 0, 1);
    const std::array<std::int64_t, 6> around{-1, 1, -size.x, size.x, -plane, plane};
#pragma omp parallel for num_threads(threads)
    for (int z = inner.begin.k; z < inner.end.k; ++z)
        for (int y = inner.begin.j; y < inner.end.j; ++y)
            for (std::int64_t at = size.offset(inner.begin.i, y, z); at < size.offset(inner.end.i, y, z); ++at) {
                if (std::ranges::none_of(around,
                                         [&](std::int64_t step) { return (score[at + step] > 0) != (score[at] > 0); }))
                    continue;
                float together = 0, spread = 0;
                for (const std::int64_t step : around) {
                    const float contrast = seen[at + step] - seen[at];
                    together += contrast * (score[at + step] - score[at]);
                    spread += contrast * contrast;
                }
                slopes[at] = together / (spread + 6 * damping * noise + 1e-20F);
            }
    return slopes;
}

}  // namespace

Region toScan(const Field& field, const Image& image, int channel, const std::vector<float>& seen, int threads) {
    const SamplingGrid& grid = field.grid;
    const Orientation orientation(image.grid);
    const float* values = image.channel(channel).data();
    Box voxels;
    for (int axis = 0; axis < 3; ++axis) {
        // Nothing is known past the grid's last cell.
        const double low = std::max(field.box.begin[axis] - 1.5, -0.5);
        const double high = std::min(field.box.end[axis] + 0.5, grid.size[axis] - 0.5);
        voxels.begin[axis] = static_cast<int>(std::ceil(grid.position(axis, low)));
        voxels.end[axis] = static_cast<int>(std::floor(grid.position(axis, high))) + 1;
    }
    voxels = voxels.intersected(orientation.uprightGrid().bounds());
    Region region(orientation.toFile(voxels));
    if (voxels.empty()) return region;

    const std::vector<float>& score = field.values;
    const bool guided = !seen.empty() && std::ranges::max(grid.step) > 1.2;
    const std::vector<float> slopes = guided ? slopesAtOutline(score, seen, grid.size, field.box.grown({1, 1, 1}),
                                                               noiseVariance(values, orientation, voxels), threads)
                                             : std::vector<float>{};

    Grid regionGrid = image.grid;
    regionGrid.size = {region.box.extent(0), region.box.extent(1), region.box.extent(2)};
    const Orientation inRegion(regionGrid);
    const std::vector<Neighbours> xs = neighboursOf(grid, 0, voxels), ys = neighboursOf(grid, 1, voxels),
                                  zs = neighboursOf(grid, 2, voxels);
    const std::vector<Stretch> stretches = stretchesOf(xs);
    const std::ptrdiff_t outStep = inRegion.fileStride(0), inStep = orientation.fileStride(0);
#pragma omp parallel for num_threads(threads) schedule(static, 4)
    for (int z = 0; z < voxels.extent(2); ++z) {
        std::vector<float> line(grid.size.x + 1);
        for (int y = 0; y < voxels.extent(1); ++y) {
            const Rows rows(grid.size, ys[y], zs[z]);
            for (int x = xs.front().low; x <= xs.back().high; ++x) line[x] = rows.at(score.data(), x);
            std::uint8_t* out = region.inside.data() + inRegion.fileOffset({0, y, z});
            const float* in = values + orientation.fileOffset({voxels.begin.i, voxels.begin.j + y, voxels.begin.k + z});
            for (const Stretch stretch : stretches) {
                constexpr float settled = 3;
                const int low = xs[stretch.begin].low, high = xs[stretch.end - 1].high;
                if (greater(line[low], line[high]) < -settled) continue;
                if (lesser(line[low], line[high]) > settled) {
                    for (int x = stretch.begin; x < stretch.end; ++x) out[x * outStep] = 1;
                    continue;
                }
                const auto ends = [&](const std::vector<float>& onGrid) {
                    return guided ? std::pair(rows.at(onGrid.data(), low), rows.at(onGrid.data(), high))
                                  : std::pair(0.F, 0.F);
                };
                const auto [lowSlope, highSlope] = ends(slopes);
                const auto [lowSeen, highSeen] = ends(seen);
                for (int x = stretch.begin; x < stretch.end; ++x) {
                    const float share = xs[x].share, detail = in[x * inStep] - mix(lowSeen, highSeen, share);
                    const float pull = bounded(mix(lowSlope, highSlope, share) * detail, -settled, settled);
                    out[x * outStep] = mix(line[low], line[high], share) + pull > 0 ? 1 : 0;
                }
            }
        }
    }
    return region;
}

}  // namespace limn::learn
