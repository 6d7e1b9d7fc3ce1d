#include "engine/core/measure/Measuring.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <numeric>
#include <string>

#include "engine/core/Error.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/core/volume/Pieces.h"
#include "engine/core/volume/Slicing.h"

namespace limn {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

void measureIntensities(const Spans& voxels, std::span<const float> channel, const Grid& grid, LabelMeasures& into) {
    if (voxels.empty()) {
        into.mean = into.deviation = into.min = into.max = into.median = unknown;
        return;
    }
    std::vector<float> values;
    values.reserve(into.voxels);
    for (const Span span : voxels) {
        const auto row = channel.subspan(span.offset(grid), span.length());
        values.insert(values.end(), row.begin(), row.end());
    }
    const auto count = static_cast<double>(values.size());
    into.mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    into.min = into.max = values.front();
    double squares = 0;
    for (const double value : values) {
        squares += (value - into.mean) * (value - into.mean);
        into.min = std::min(into.min, value);
        into.max = std::max(into.max, value);
    }
    into.deviation = values.size() > 1 ? std::sqrt(squares / (count - 1)) : 0;
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    const double below = values.size() % 2 == 1 ? *middle : *std::max_element(values.begin(), middle);
    into.median = (below + *middle) / 2;
}

/// Keeps only the corners of the convex hull's one side, among points that come row by row.
void extendChain(std::vector<VoxelIndex>& chain, VoxelIndex point, int side) {
    while (chain.size() >= 2) {
        const VoxelIndex a = chain[chain.size() - 2], b = chain.back();
        if (side * (std::int64_t{b.i - a.i} * (point.j - a.j) - std::int64_t{b.j - a.j} * (point.i - a.i)) > 0) break;
        chain.pop_back();
    }
    chain.push_back(point);
}

/// The two voxels of a slice that lie furthest apart are corners of its convex hull.
void measureDiameter(std::span<const Span> slice, const Slicing& slicing, const Grid& inFile, LabelMeasures& into) {
    const Grid& grid = slicing.grid();
    std::vector<VoxelIndex> corners, right;
    for (std::size_t index = 0; index < slice.size(); ++index) {
        const Span span = slice[index];
        const VoxelIndex first = span.first(grid);
        if (index == 0 || slice[index - 1].row != span.row) extendChain(corners, first, -1);
        if (index + 1 == slice.size() || slice[index + 1].row != span.row)
            extendChain(right, {span.end - 1, first.j, first.k}, 1);
    }
    corners.insert(corners.end(), right.begin(), right.end());
    std::vector<WorldPoint> points;  // In the patient, as the axes may be sheared.
    points.reserve(corners.size());
    for (const VoxelIndex corner : corners) points.push_back(inFile.pointAt(slicing.swapped(corner)));
    for (std::size_t a = 0; a < points.size(); ++a)
        for (std::size_t b = 0; b < a; ++b) {
            const double x = points[a].x - points[b].x, y = points[a].y - points[b].y, z = points[a].z - points[b].z;
            if (x * x + y * y + z * z <= into.longestDiameterMm * into.longestDiameterMm) continue;
            into.longestDiameterMm = std::hypot(x, y, z);
            into.diameterEnds = {slicing.swapped(corners[a]), slicing.swapped(corners[b])};
        }
}

void measureLesions(const Spans& voxels, const Grid& grid, LabelMeasures& into) {
    into.diameterEnds.fill(voxels.front().first(grid));
    const Slicing axial(grid, Orientation(grid).fileAxis(2));
    const auto sliceOf = [&](Span span) { return span.row / axial.grid().size[1]; };
    for (const Spans& lesion : piecesOf(axial.toSlices(voxels), axial.grid(), Touch::Corner)) {
        ++into.lesions;
        for (auto first = lesion.begin(), end = first; first != lesion.end(); first = end) {
            end = std::ranges::upper_bound(first, lesion.end(), sliceOf(*first), {}, sliceOf);
            measureDiameter({first, end}, axial, grid, into);
        }
    }
}

}  // namespace

LabelMeasures measure(const Image& image, int channel, const LabelMap& mask, LabelValue label, const Box& box) {
    if (channel < 0 || channel >= image.channels)
        throw Error("The image has no channel " + std::to_string(channel) + ". The first is 0.");
    const Spans voxels = selected(mask, spansOf(box, mask.grid), [&](LabelValue held) { return held == label; });
    LabelMeasures measures{.label = label, .voxels = static_cast<std::int64_t>(voxelCount(voxels))};
    measures.volumeMl = static_cast<double>(measures.voxels) * mask.grid.voxelVolumeMm3() / 1000;
    const Spans scanned = without(voxels, image.unmeasured);
    measures.unmeasuredVoxels = measures.voxels - static_cast<std::int64_t>(voxelCount(scanned));
    measureIntensities(scanned, image.channel(channel), mask.grid, measures);
    measureLesions(voxels, mask.grid, measures);
    if (!image.hasSpacing) measures.volumeMl = measures.longestDiameterMm = unknown;
    return measures;
}

std::string caveatOf(const LabelMeasures& measures) {
    std::string caveat;
    if (measures.unmeasuredVoxels > 0)
        caveat = std::format("{} of its {} voxels lie where the scan has no data, and are left out of the intensities.",
                             measures.unmeasuredVoxels, measures.voxels);
    if (std::isnan(measures.volumeMl))
        caveat += std::format("{}The image gives no voxel size, so there is no volume and no diameter.",
                              caveat.empty() ? "" : " ");
    return caveat;
}

}  // namespace limn
