#include "engine/learn/families/nnunet/pipeline/Resampling.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/core/platform/CpuBudget.h"

namespace limn::learn::nnunet {
namespace {

constexpr int splineMargin = 12;  // Copies of the edge, as SciPy pads a row.
constexpr std::int64_t rowsAtOnce = 64;

/// Turns the samples of `count` rows, which lie side by side, into the coefficients of their cubic B-splines.
void toCoefficients(std::vector<float>& rows, std::int64_t count) {
    constexpr float pole = -0.26794919F;
    const std::int64_t end = std::ssize(rows);
    float* values = rows.data();
    for (std::int64_t at = 0; at < count; ++at) values[at] *= 6 / (1 - pole);
    for (std::int64_t at = count; at < end; ++at) values[at] = 6 * values[at] + pole * values[at - count];
    for (std::int64_t at = end - count; at < end; ++at) values[at] *= pole / (pole - 1);
    for (std::int64_t row = end - 2 * count; row >= 0; row -= count)
        for (std::int64_t at = row; at < row + count; ++at) values[at] = pole * (values[at + count] - values[at]);
}

struct SplineTaps {
    int first;
    std::array<float, 4> weights;
};

std::vector<SplineTaps> splineTapsAt(const std::vector<double>& positions) {
    std::vector<SplineTaps> taps;
    for (const double position : positions) {
        const auto t = static_cast<float>(position - std::floor(position)), u = 1 - t;
        taps.push_back({static_cast<int>(std::floor(position)) + splineMargin - 1,
                        {u * u * u / 6, (4 + t * t * (3 * t - 6)) / 6, (4 + u * u * (3 * u - 6)) / 6, t * t * t / 6}});
    }
    return taps;
}

using Range = std::array<float, 2>;

/// Calls `visit(value, index)` with each value's index along the axis, or with 0.
void forEachBySlice(Volume& volume, std::optional<int> axis, const auto& visit) {
    const Size3 size = volume.size;
    for (int row = 0; row < size.rows(); ++row) {
        float* values = &volume.values[size.rowStart(row)];
        const int slice = axis == 1 ? row % size.y : (axis == 2 ? row / size.y : 0), step = axis == 0 ? 1 : 0;
        for (int x = 0; x < size.x; ++x) visit(values[x], slice + step * x);
    }
}

}  // namespace

std::vector<double> centredPositions(int from, int to) {
    std::vector<double> positions(to);
    for (int index = 0; index < to; ++index) positions[index] = static_cast<double>(from) / to * (index + 0.5) - 0.5;
    return positions;
}

std::vector<double> cornerPositions(int from, int to) {
    std::vector<double> positions(to);
    for (int index = 1; index < to; ++index) positions[index] = index * (static_cast<double>(from - 1) / (to - 1));
    return positions;
}

std::vector<Neighbours> neighboursAt(const std::vector<double>& positions, int from, int order) {
    std::vector<Neighbours> all;
    for (const double position : positions) {
        const double at = std::clamp(order == 0 ? std::floor(position + 0.5) : position, 0.0, from - 1.0);
        const auto low = static_cast<int>(at);
        all.push_back({low, at > low ? low + 1 : low, static_cast<float>(at - low)});
    }
    return all;
}

Volume resampledAlong(const Volume& volume, int axis, const std::vector<double>& positions, int order, int threads) {
    const int from = volume.size[axis], to = static_cast<int>(positions.size());
    Volume result{volume.size, {}};
    result.size[axis] = to;
    result.values.resize(result.size.voxels());
    const std::vector<Neighbours> neighbours = neighboursAt(positions, from, order);
    const std::vector<SplineTaps> taps = splineTapsAt(positions);

    // Rows are gathered side by side, so that each step along them is a vector.
    const std::int64_t step = axis == 0 ? 1 : (axis == 1 ? volume.size.x : volume.size.offset(0, 0, 1));
    const std::int64_t rows = volume.size.voxels() / from;
#pragma omp parallel for num_threads(threadsAllowed(threads)) schedule(static)
    for (std::int64_t first = 0; first < rows; first += rowsAtOnce) {
        const std::int64_t count = std::min(rowsAtOnce, rows - first);
        std::array<std::int64_t, rowsAtOnce> sources{}, targets{};
        for (std::int64_t row = 0; row < count; ++row) {
            sources[row] = (first + row) / step * step * from + (first + row) % step;
            targets[row] = (first + row) / step * step * to + (first + row) % step;
        }
        const float* in = volume.values.data();
        float* out = result.values.data();
        if (order < 3) {
            for (int index = 0; index < to; ++index)
                for (std::int64_t row = 0; row < count; ++row)
                    out[targets[row] + index * step] =
                        mix(in[sources[row] + neighbours[index].low * step],
                            in[sources[row] + neighbours[index].high * step], neighbours[index].share);
            continue;
        }
        std::vector<float> spline((from + 2 * splineMargin) * count);
        for (int index = 0; index < from + 2 * splineMargin; ++index)
            for (std::int64_t row = 0; row < count; ++row)
                spline[index * count + row] = in[sources[row] + std::clamp(index - splineMargin, 0, from - 1) * step];
        toCoefficients(spline, count);
        for (int index = 0; index < to; ++index) {
            const float* near = &spline[taps[index].first * count];
            const std::array<float, 4> weights = taps[index].weights;
            for (std::int64_t row = 0; row < count; ++row)
                out[targets[row] + index * step] = weights[0] * near[row] + weights[1] * near[count + row] +
                                                   weights[2] * near[2 * count + row] +
                                                   weights[3] * near[3 * count + row];
        }
    }
    return result;
}

std::optional<int> separateAxis(const Resampling& how, const std::array<double, 3>& fromMm,
                                const std::array<double, 3>& toMm) {
    const auto isThick = [](const std::array<double, 3>& mm) {
        return std::ranges::max(mm) / std::ranges::min(mm) > 3;
    };
    const bool bySource = how.separateZ == "always" || isThick(fromMm);
    if (how.separateZ == "never" || (!bySource && !isThick(toMm))) return std::nullopt;
    const std::array<double, 3>& mm = bySource ? fromMm : toMm;
    const auto* thickest = std::ranges::max_element(mm);
    return std::ranges::count(mm, *thickest) == 1 ? std::optional(static_cast<int>(thickest - mm.begin()))
                                                  : std::nullopt;
}

Volume resampled(Volume volume, Size3 to, const Resampling& how, std::optional<int> separate, int threads) {
    if (volume.size == to) return volume;
    std::vector<Range> ranges(separate ? volume.size[*separate] : 1,
                              {std::numeric_limits<float>::max(), std::numeric_limits<float>::lowest()});
    forEachBySlice(volume, separate, [&](float value, int slice) {
        ranges[slice] = {lesser(ranges[slice][0], value), greater(ranges[slice][1], value)};
    });
    const auto resample = [&](int axis, int order) {
        if (volume.size[axis] != to[axis])
            volume = resampledAlong(volume, axis, centredPositions(volume.size[axis], to[axis]), order, threads);
    };
    std::array axes{0, 1, 2};
    std::ranges::sort(axes, {}, [&](int axis) { return static_cast<double>(to[axis]) / volume.size[axis]; });
    for (const int axis : axes)
        if (axis != separate) resample(axis, how.order);
    forEachBySlice(volume, separate,
                   [&](float& value, int slice) { value = bounded(value, ranges[slice][0], ranges[slice][1]); });
    if (separate) resample(*separate, how.orderZ);
    return volume;
}

}  // namespace limn::learn::nnunet
