#include "engine/io/dicom/Contours.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace limn::io::dicom {
namespace {

/// Positive if it runs clockwise, with j pointing down.
double signedArea(const Polygon& polygon) {
    double twice = 0;
    for (std::size_t n = 0; n < polygon.size(); ++n) {
        const auto &a = polygon[n], &b = polygon[(n + 1) % polygon.size()];
        twice += a[0] * b[1] - a[1] * b[0];
    }
    return twice / 2;
}

struct Loop {
    Spans pixels;
    double area = 0;
    std::array<double, 2> low{HUGE_VAL, HUGE_VAL}, high{-HUGE_VAL, -HUGE_VAL};
    int depth = 0;  ///< Odd for a hole.

    Loop(const Polygon& polygon, std::array<int, 2> size)
        : pixels(filled({polygon}, size)), area(std::abs(signedArea(polygon))) {
        for (const auto& point : polygon)
            for (int axis = 0; axis < 2; ++axis) {
                low[axis] = std::min(low[axis], point[axis]);
                high[axis] = std::max(high[axis], point[axis]);
            }
    }

    /// A hole in a thin wall may poke through it a little.
    [[nodiscard]] bool holds(const Loop& other) const {
        for (int axis = 0; axis < 2; ++axis)
            if (other.low[axis] < low[axis] - 0.5 || other.high[axis] > high[axis] + 0.5) return false;
        return other.area < area * (1 - 1e-4) &&
               50 * voxelCount(without(other.pixels, pixels)) <= voxelCount(other.pixels);
    }
};

/// A walker goes from corner to corner with the inside on its right. Corner (i, j) is the top left of pixel (i, j).
/// It follows the left edges of the pixels in `cuts` like any other border.
std::vector<Polygon> bordersOf(const Spans& pixels, const Region& inside, const Region& cuts) {
    constexpr auto steps = std::to_array<VoxelIndex>({{1, 0}, {0, 1}, {-1, 0}, {0, -1}});
    constexpr auto aheadOnTheRight = std::to_array<VoxelIndex>({{0, 0}, {-1, 0}, {-1, -1}, {0, -1}});
    Region traced(inside.box);  // A pixel is traced once the edge above it is.
    const auto walkFrom = [&](VoxelIndex start) {
        Polygon polygon;
        VoxelIndex at = start;
        const auto holds = [&](int way) {
            return inside.contains({at.i + aheadOnTheRight[way].i, at.j + aheadOnTheRight[way].j});
        };
        const auto isCut = [&](int way) { return way % 2 == 1 && cuts.contains({at.i, way == 1 ? at.j : at.j - 1}); };
        for (int way = 0; polygon.empty() || at != start || way != 0;) {
            if (way == 0) traced.inside[inside.box.offsetOf(at)] = 1;
            at = {at.i + steps[way].i, at.j + steps[way].j};
            const int left = (way + 3) % 4, right = (way + 1) % 4;
            const int next = !holds(way) || isCut(right) ? right : (holds(left) && !isCut(way) ? left : way);
            if (next != way) polygon.push_back({at.i - 0.5, at.j - 0.5});
            way = next;
        }
        return polygon;
    };
    std::vector<Polygon> polygons;
    for (const Span span : pixels)
        for (VoxelIndex pixel{span.begin, span.row}; pixel.i < span.end; ++pixel.i)
            if (!inside.contains({pixel.i, pixel.j - 1}) && !traced.contains(pixel))
                polygons.push_back(walkFrom(pixel));
    return polygons;
}

}  // namespace

Spans filled(const std::vector<Polygon>& polygons, std::array<int, 2> size) {
    const auto nextCentre = [&](double at, int axis) {
        return static_cast<int>(std::clamp<double>(std::ceil(at), 0, size[axis]));
    };
    std::vector<std::array<int, 2>> crossings;  // Row, then column.
    for (const Polygon& polygon : polygons)
        for (std::size_t n = 0; n < polygon.size(); ++n) {
            const auto &a = polygon[n], &b = polygon[(n + 1) % polygon.size()];
            for (int row = nextCentre(std::min(a[1], b[1]), 1), end = nextCentre(std::max(a[1], b[1]), 1); row < end;
                 ++row)
                crossings.push_back({row, nextCentre(a[0] + (row - a[1]) / (b[1] - a[1]) * (b[0] - a[0]), 0)});
        }
    std::ranges::sort(crossings);
    Spans spans;
    for (std::size_t n = 0; n + 1 < crossings.size(); n += 2)
        if (crossings[n][1] < crossings[n + 1][1])
            append(spans, {crossings[n][0], crossings[n][1], crossings[n + 1][1]});
    return spans;
}

Spans filledAsNested(const std::vector<Polygon>& polygons, std::array<int, 2> size) {
    std::vector<Loop> loops;
    loops.reserve(polygons.size());
    for (const Polygon& polygon : polygons) loops.emplace_back(polygon, size);
    std::ranges::stable_sort(loops, std::greater(), &Loop::area);
    for (auto loop = loops.begin(); loop != loops.end(); ++loop)
        for (auto larger = loops.begin(); larger != loop; ++larger)
            if (larger->depth >= loop->depth && larger->holds(*loop)) loop->depth = larger->depth + 1;

    Spans all;
    for (const Loop& loop : loops) {
        if (loop.depth % 2 == 1) continue;
        Spans own = loop.pixels;
        for (const Loop& hole : loops)
            if (hole.depth == loop.depth + 1 && loop.holds(hole)) own = without(own, hole.pixels);
        all = united(all, own);
    }
    return all;
}

std::vector<Polygon> outlined(const Spans& pixels) {
    Box box;
    for (const Span span : pixels) box = box.united({{span.begin, span.row, 0}, {span.end, span.row + 1, 1}});
    Region inside(box), cuts(box);
    for (const Span span : pixels)
        std::fill_n(&inside.inside[box.offsetOf({span.begin, span.row, 0})], span.length(), 1);

    // Each hole is cut open from its top left corner upwards, to the outside or to a hole that reaches higher.
    for (const Polygon& border : bordersOf(pixels, inside, cuts)) {
        if (signedArea(border) > 0) continue;
        const auto [i, j] = std::ranges::min(border, {}, [](const auto& at) { return std::pair(at[1], at[0]); });
        for (VoxelIndex at{static_cast<int>(std::ceil(i)), static_cast<int>(std::floor(j))};
             inside.contains(at) && inside.contains({at.i - 1, at.j}); --at.j)
            cuts.inside[box.offsetOf(at)] = 1;
    }
    return bordersOf(pixels, inside, cuts);
}

}  // namespace limn::io::dicom
