#include "engine/core/measure/Measuring.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <map>
#include <numeric>
#include <string>

#include "engine/core/Error.h"
#include "engine/core/geometry/IndexMap.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/core/geometry/Vectors.h"
#include "engine/core/pet/FusedImage.h"
#include "engine/core/pet/Suv.h"
#include "engine/core/pet/Uptake.h"
#include "engine/core/volume/Pieces.h"
#include "engine/core/volume/Slicing.h"

namespace limn {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

Vector3 placeOf(VoxelIndex voxel, const Grid& grid) {
    const auto [x, y, z] = grid.pointAt(voxel);
    return {x, y, z};
}

void measureIntensities(const Spans& voxels, std::span<const float> channel, const Grid& grid, LabelMeasures& into) {
    if (voxels.empty()) {
        into.mean = into.deviation = into.min = into.max = into.median = unknown;
        return;
    }
    std::vector<float> values;
    values.reserve(voxelCount(voxels));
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

/// The slice's voxels are sorted into strips across the long axis, each a voxel wide, and the longest strip is taken.
void measureShortAxis(std::span<const Span> slice, const Slicing& slicing, const Grid& grid, LabelMeasures& into) {
    const auto mmOf = [&](VoxelIndex voxel) { return placeOf(voxel, grid); };
    into.shortEnds = {into.diameterEnds[0], into.diameterEnds[0]};
    if (into.longestDiameterMm == 0) return;
    const Vector3 start = mmOf(into.diameterEnds[0]), along = unit(plus(mmOf(into.diameterEnds[1]), start, -1));
    const auto stepAlong = [&](VoxelIndex step) { return plus(mmOf(slicing.swapped(step)), mmOf({}), -1); };
    const Vector3 across = unit(cross(cross(stepAlong({1, 0, 0}), stepAlong({0, 1, 0})), along));
    const double stripMm =
        std::max(std::abs(dot(along, stepAlong({1, 0, 0}))), std::abs(dot(along, stepAlong({0, 1, 0}))));
    using End = std::pair<double, VoxelIndex>;
    std::map<long, std::array<End, 2>> strips;
    for (const Span span : slice)
        for (VoxelIndex at = span.first(slicing.grid()); at.i < span.end; ++at.i) {
            const Vector3 offset = plus(mmOf(slicing.swapped(at)), start, -1);
            const End end{dot(offset, across), slicing.swapped(at)};
            auto& [low, high] =
                strips.try_emplace(std::lround(dot(offset, along) / stripMm), std::array{end, end}).first->second;
            if (end.first < low.first) low = end;
            if (end.first > high.first) high = end;
        }
    for (const auto& [strip, ends] : strips)
        if (const double mm = ends[1].first - ends[0].first; mm > into.shortDiameterMm) {
            into.shortDiameterMm = mm;
            into.shortEnds = {ends[0].second, ends[1].second};
        }
}

/// `lesion` lies on the slicing's grid.
LabelMeasures diametersOf(const Spans& lesion, const Slicing& axial, const Grid& grid) {
    LabelMeasures measures{.voxels = static_cast<std::int64_t>(voxelCount(lesion)), .lesions = 1};
    measures.diameterEnds.fill(axial.swapped(lesion.front().first(axial.grid())));
    const auto sliceOf = [&](Span span) { return span.row / axial.grid().size[1]; };
    std::span<const Span> widest;
    for (auto first = lesion.begin(), end = first; first != lesion.end(); first = end) {
        end = std::ranges::upper_bound(first, lesion.end(), sliceOf(*first), {}, sliceOf);
        const double before = measures.longestDiameterMm;
        measureDiameter({first, end}, axial, grid, measures);
        if (measures.longestDiameterMm > before) widest = {first, end};
    }
    measureShortAxis(widest, axial, grid, measures);
    return measures;
}

/// The image's own voxels for a structure, and how many of the structure's have none.
std::pair<Spans, std::size_t> voxelsToMeasure(const Spans& voxels, const Grid& grid, const Image& image) {
    if (grid.matches(image.grid)) {
        Spans scanned = without(voxels, image.unmeasured);
        const std::size_t missing = voxelCount(voxels) - voxelCount(scanned);
        return {std::move(scanned), missing};
    }
    Spans own = without(centresInside(voxels, grid, image.grid), image.unmeasured);
    const bool liesBetweenCentres = own.empty();
    const IndexMap map(grid, image.grid);
    std::vector<VoxelIndex> nearest;
    std::size_t missing = 0;
    for (const Span span : voxels)
        for (VoxelIndex voxel = span.first(grid); voxel.i < span.end; ++voxel.i)
            if (const auto at = map.nearest(voxel); !at || contains(image.unmeasured, *at, image.grid))
                ++missing;
            else if (liesBetweenCentres)
                nearest.push_back(*at);
    return {liesBetweenCentres ? spansOf(nearest, image.grid) : std::move(own), missing};
}

/// All but the diameters.
void measureVoxels(const Image& scan, const Spans& voxels, MeasuredImage on, LabelMeasures& into) {
    into.voxels = static_cast<std::int64_t>(voxelCount(voxels));
    into.volumeMl = static_cast<double>(into.voxels) * scan.grid.voxelVolumeMm3() / 1000;
    if (!scan.hasSpacing) into.volumeMl = into.longestDiameterMm = into.shortDiameterMm = unknown;
    const auto [scanned, missing] = voxelsToMeasure(voxels, scan.grid, on.image);
    into.unmeasuredVoxels = static_cast<std::int64_t>(missing);
    measureIntensities(scanned, on.image.channel(on.channel), on.image.grid, into);
    into.peak =
        isPet(on.image) && on.image.hasSpacing && !scanned.empty() ? peakOf(on.image, on.channel, scanned) : unknown;
    into.glycolysis = on.image.units == suvUnits ? into.mean * into.volumeMl : unknown;
}

}  // namespace

LabelMeasures measure(const Image& scan, LabelValue label, const Spans& voxels, MeasuredImage on) {
    if (on.channel < 0 || on.channel >= on.image.channels)
        throw Error("The image has no channel " + std::to_string(on.channel) + ". The first is 0.");
    const Slicing axial(scan.grid, Orientation(scan.grid).fileAxis(2));
    std::vector<std::pair<LabelMeasures, Spans>> lesions;
    for (Spans& lesion : piecesOf(axial.toSlices(voxels), axial.grid(), Touch::Corner)) {
        LabelMeasures diameters = diametersOf(lesion, axial, scan.grid);
        diameters.label = label;
        lesions.emplace_back(std::move(diameters), std::move(lesion));
    }
    LabelMeasures whole =
        std::ranges::max_element(lesions, {}, [](const auto& one) { return one.first.longestDiameterMm; })->first;
    whole.lesions = static_cast<int>(lesions.size());
    measureVoxels(scan, voxels, on, whole);
    if (lesions.size() == 1) {
        whole.ofLesions = {whole};
        return whole;
    }
    std::ranges::stable_sort(lesions, std::greater(), [](const auto& one) { return one.first.voxels; });
    for (auto& [measures, spans] : std::span(lesions).first(std::min(lesions.size(), mostLesionsListed))) {
        measureVoxels(scan, axial.toFile(spans), on, measures);
        whole.ofLesions.push_back(std::move(measures));
    }
    return whole;
}

std::vector<Ruler> axesOf(const LabelMeasures& lesion, const Grid& grid) {
    const Ruler longAxis{{placeOf(lesion.diameterEnds[0], grid), placeOf(lesion.diameterEnds[1], grid)}};
    if (longAxis.lengthMm() == 0) return {longAxis, longAxis};
    // The voxels at the short axis's ends may lie up to a voxel apart along the long one.
    const Vector3 from = placeOf(lesion.shortEnds[0], grid), to = placeOf(lesion.shortEnds[1], grid);
    const Vector3 along = unit(plus(longAxis.ends[1], longAxis.ends[0], -1));
    const double half = dot(plus(to, from, -1), along) / 2;
    return {longAxis, {{plus(from, along, half), plus(to, along, -half)}}};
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
