#include "engine/learn/families/nnunet/interactive/AutoZoom.h"

#include <cmath>

#include "engine/learn/families/nnunet/interactive/CubeFilter.h"
#include "engine/learn/runtime/data/Random.h"

namespace limn::learn::nnunet {
namespace {

constexpr double widestZoom = 4;

Region answerOver(const Box& box, std::vector<std::uint8_t> points) {
    Region region;
    region.box = box;
    region.inside = std::move(points);
    return region;
}

void paste(const Region& from, const Box& part, Region& onto) {
    forEachVoxel(part.intersected(onto.box),
                 [&](VoxelIndex at) { onto.inside[onto.box.offsetOf(at)] = from.contains(at) ? 1 : 0; });
}

/// `answer` is over the patch's points.
bool changesAtBorder(const Region& answer, const Box& view, const Region& mask) {
    for (int face = 0; face < 6; ++face) {
        Box points = answer.box;
        points.begin[face / 2] = face % 2 == 0 ? 0 : points.end[face / 2] - 1;
        points.end[face / 2] = points.begin[face / 2] + 1;
        int before = 0, now = 0, differing = 0;
        forEachVoxel(points, [&](VoxelIndex point) {
            VoxelIndex voxel;
            for (int axis = 0; axis < 3; ++axis)
                voxel[axis] = view.begin[axis] + point[axis] * view.extent(axis) / answer.box.extent(axis);
            before += mask.contains(voxel) ? 1 : 0;
            now += answer.contains(point) ? 1 : 0;
            differing += mask.contains(voxel) != answer.contains(point) ? 1 : 0;
        });
        if (differing > 1500 || (differing > 100 && 5 * std::max(before, now) > 6 * std::min(before, now))) return true;
    }
    return false;
}

/// On the voxels of `seen`, as far as the answer reaches.
Region enlarged(const Region& answer, const Box& view, const Box& seen) {
    Box points;
    forEachVoxel(answer.box, [&](VoxelIndex point) {
        if (answer.contains(point)) points = points.united(Box::around(point));
    });
    Interpolation near;
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        near[axis] =
            neighboursAt(centredPositions(answer.box.extent(axis), view.extent(axis)), answer.box.extent(axis), 1);
        box.begin[axis] = view.begin[axis] + static_cast<int>(std::ranges::count_if(near[axis], [&](Neighbours one) {
                              return one.high < points.begin[axis];
                          }));
        box.end[axis] = view.begin[axis] + static_cast<int>(std::ranges::count_if(
                                               near[axis], [&](Neighbours one) { return one.low < points.end[axis]; }));
    }
    Region region(box.intersected(seen));
    forEachVoxel(region.box, [&](VoxelIndex at) {
        const Neighbours x = near[0][at.i - view.begin.i], y = near[1][at.j - view.begin.j],
                         z = near[2][at.k - view.begin.k];
        const auto along = [&](int j, int k) {
            return mix(answer.inside[answer.box.offsetOf({x.low, j, k})],
                       answer.inside[answer.box.offsetOf({x.high, j, k})], x.share);
        };
        const float share = mix(mix(along(y.low, z.low), along(y.high, z.low), y.share),
                                mix(along(y.low, z.high), along(y.high, z.high), y.share), z.share);
        region.inside[region.box.offsetOf(at)] = share >= 0.5F ? 1 : 0;
    });
    return region;
}

/// Where they differ, unless that is thinner than five voxels.
Spans bulkOfChange(const Region& coarse, const Region& mask, const Box& seen, const Grid& grid) {
    constexpr int reach = 2;
    Region changed(coarse.box.united(mask.box).grown({reach, reach, reach}).intersected(seen));
    forEachVoxel(changed.box, [&](VoxelIndex at) {
        changed.inside[changed.box.offsetOf(at)] = coarse.contains(at) != mask.contains(at) ? 1 : 0;
    });
    filterByCube(changed.inside, changed.box, reach, std::bit_and());
    filterByCube(changed.inside, changed.box, reach, std::bit_or());
    return spansOf(changed, grid, changed.box);
}

/// Those on a coarse grid, which gets finer until it meets any.
std::vector<VoxelIndex> candidatesAmong(const Spans& change, const Grid& grid) {
    const Box box = boxOf(change, grid);
    Triple steps{};
    for (int axis = 0; axis < 3; ++axis)
        steps[axis] = std::max(1, static_cast<int>(std::nearbyint((box.extent(axis) - 1) / 4.0)));
    std::vector<VoxelIndex> centres;
    for (int attempt = 0; attempt < 4 && centres.empty(); ++attempt) {
        for (int k = box.begin.k; k < box.end.k; k += steps[2])
            for (int j = box.begin.j; j < box.end.j; j += steps[1])
                for (int i = box.begin.i; i < box.end.i; i += steps[0])
                    if (contains(change, {i, j, k}, grid)) centres.push_back({i, j, k});
        for (int& step : steps) step = std::max(1, step / 2);
    }
    return centres;
}

/// Patches whose cores cover the change. Each is the candidate that covers the most of what is left.
std::vector<Box> boxesOver(Spans left, const Grid& grid, const Views& views) {
    const auto margin = [&](int axis) { return -std::min(24, (views.patch[axis] - 1) / 2); };
    const auto coreAt = [&](VoxelIndex centre) {
        return spansOf(views.boxAround(centre, 1).grown({margin(0), margin(1), margin(2)}), grid);
    };
    std::vector<VoxelIndex> centres = candidatesAmong(left, grid);
    Random random(0);
    std::vector<Box> boxes;
    while (!left.empty()) {
        std::vector<VoxelIndex> tried = centres;
        while (centres.empty() && tried.size() < 10) tried.push_back(random.pick(left).first(grid));
        std::vector<std::size_t> covered(tried.size());
        std::ranges::transform(tried, covered.begin(),
                               [&](VoxelIndex centre) { return voxelCount(intersected(left, coreAt(centre))); });
        const VoxelIndex best = tried[std::ranges::max_element(covered) - covered.begin()];
        boxes.push_back(views.boxAround(best, 1));
        left = without(left, coreAt(best));
        std::erase_if(centres, [&](VoxelIndex centre) { return !contains(left, centre, grid); });
    }
    return boxes;
}

}  // namespace

Redrawn answerByZoom(const Views& views, const Region& mask, bool isPoint, const InteractiveNetwork& network) {
    const Box marked = isPoint ? views.marks.back().box : views.inScan(views.marks.back().box);
    const Box points{{}, {views.patch.x, views.patch.y, views.patch.z}};
    VoxelIndex centre;
    double zoom = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const double middle = (marked.begin[axis] + marked.end[axis]) / 2.0;
        centre[axis] = static_cast<int>(isPoint ? std::floor(middle) : std::nearbyint(middle));
        const int wanted = marked.extent(axis) + views.patch[axis] / 3;
        if (!isPoint) zoom = std::clamp(static_cast<double>(wanted) / views.patch[axis], zoom, widestZoom);
    }
    const auto look = [&] {
        return answerOver(points, network(views.inputsFor(views.boxAround(centre, zoom), zoom, mask)));
    };
    Region answer = look();
    while (zoom < widestZoom && changesAtBorder(answer, views.boxAround(centre, zoom), mask)) {
        zoom = std::min(1.5 * zoom, widestZoom);
        answer = look();
    }
    const Box view = views.boxAround(centre, zoom), seen = views.inScan(view);
    if (zoom == 1) return {answerOver(view, std::move(answer.inside)), {view}};

    const Grid grid = Orientation(views.order).uprightGrid();
    const Region coarse = enlarged(answer, view, seen);
    std::vector<Box> boxes = boxesOver(bulkOfChange(coarse, mask, seen, grid), grid, views);
    if (boxes.empty()) boxes = {views.boxAround(centre, 1)};
    Box hull;
    for (const Box& box : boxes) hull = hull.united(box);
    Region working(hull);
    paste(mask, mask.box, working);
    paste(coarse, seen, working);
    for (const Box& box : boxes) paste(answerOver(box, network(views.inputsFor(box, 1, working))), box, working);
    return {std::move(working), std::move(boxes)};
}

}  // namespace limn::learn::nnunet
