#include "engine/learn/families/limn/simulation/SimulatedUser.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/core/volume/DistanceTransform.h"
#include "engine/learn/runtime/data/Pieces.h"

namespace limn::learn {
namespace {

/// How deep each wrong voxel lies in its error, on every few voxels of a large structure.
class Errors {
public:
    Errors(const Task& task, Random& random) {
        constexpr double mostPoints = 36;
        const Grid& grid = task.grid();
        const Box around = task.truthBox.united(task.labelBox);
        double volume = 1;
        for (int axis = 0; axis < 3; ++axis) volume *= around.extent(axis) * grid.spacingMm[axis];
        std::array<double, 3> spacingMm{};
        for (int axis = 0; axis < 3; ++axis) {
            stride_[axis] =
                std::max(1, static_cast<int>(std::lround(std::cbrt(volume) / mostPoints / grid.spacingMm[axis])));
            first_[axis] = around.begin[axis] + random.integer(0, std::min(stride_[axis], around.extent(axis)) - 1);
            points_.end[axis] = (around.end[axis] - 1 - first_[axis]) / stride_[axis] + 1;
            spacingMm[axis] = stride_[axis] * grid.spacingMm[axis];
        }
        Region wrong(points_.grown({1, 1, 1}));
        forEachVoxel(points_,
                     [&](VoxelIndex at) { wrong.inside[wrong.box.offsetOf(at)] = task.isWrong(voxelOf(at)) ? 1 : 0; });
        const std::vector<float> depths = squaredDepths(wrong, spacingMm);
        forEachVoxel(points_, [&](VoxelIndex at) {
            if (const float depth = depths[wrong.box.offsetOf(at)]; depth > 0) wrong_.push_back({voxelOf(at), depth});
        });
    }

    [[nodiscard]] bool empty() const { return wrong_.empty(); }

    /// A careful user points at the deepest error, and a hurried one at almost any.
    [[nodiscard]] VoxelIndex draw(Random& random) const {
        const float sharpness = random.chance(0.55F) ? random.uniform(0.7F, 3) : 10;
        const float deepest = std::ranges::max(wrong_, {}, &Wrong::squaredDepth).squaredDepth;
        while (true)
            if (const Wrong& one = random.pick(wrong_);
                random.chance(fastExp(sharpness * fastLog(one.squaredDepth / deepest))))
                return one.voxel;
    }

private:
    struct Wrong {
        VoxelIndex voxel;
        float squaredDepth;
    };

    [[nodiscard]] VoxelIndex voxelOf(VoxelIndex point) const {
        return {first_.i + point.i * stride_.i, first_.j + point.j * stride_.j, first_.k + point.k * stride_.k};
    }

    VoxelIndex first_, stride_;
    Box points_;
    std::vector<Wrong> wrong_;
};

// It wanders both ways from the start, within one slice, and turns where it would leave the error. A careless
// one also runs over what is right already.
std::vector<VoxelIndex> drawScribble(const Task& task, VoxelIndex start, int normal, Random& random) {
    const int u = (normal + 1) % 3, v = (normal + 2) % 3;
    const int length = static_cast<int>(static_cast<float>(task.truthBox.extent(u) + task.truthBox.extent(v)) *
                                        random.uniform(0.08F, 0.4F)) +
                       1;
    const bool careless = random.chance(0.4F);
    const auto isInError = [&](float x, float y, VoxelIndex& voxel) {
        voxel[u] = start[u] + static_cast<int>(std::lround(x));
        voxel[v] = start[v] + static_cast<int>(std::lround(y));
        return task.grid().contains(voxel) && (careless || task.isWrong(voxel)) &&
               task.belongs(voxel) == task.belongs(start);
    };
    std::vector<VoxelIndex> voxels{start};
    const float heading = random.within(std::numbers::pi_v<float>), wobble = random.uniform(0.03F, 0.4F);
    for (float angle : {heading, heading + std::numbers::pi_v<float>}) {
        float x = 0, y = 0;
        for (int step = 0; step < length; ++step) {
            angle += random.within(wobble);
            const float dx = std::cos(angle), dy = std::sin(angle);
            if (VoxelIndex voxel = start;
                isInError(x + 3 * dx, y + 3 * dy, voxel) && isInError(x + dx, y + dy, voxel)) {
                voxels.push_back(voxel);
                x += dx;
                y += dy;
            } else {
                angle += 0.6F;
            }
        }
    }
    return voxels;
}

/// The error of the start's kind within a box: all of it, or just the start's own piece.
Region errorWithin(const Task& task, const Box& box, VoxelIndex start, bool onePiece) {
    Region error(box);
    forEachVoxel(box, [&](VoxelIndex voxel) {
        error.inside[box.offsetOf(voxel)] = task.isWrong(voxel) && task.belongs(voxel) == task.belongs(start) ? 1 : 0;
    });
    if (!onePiece) return error;
    const Size3 size{box.extent(0), box.extent(1), box.extent(2)};
    Region piece(box);
    for (const Size3 at :
         takePiece(error.inside, size, {start.i - box.begin.i, start.j - box.begin.j, start.k - box.begin.k}))
        piece.inside[size.offset(at.x, at.y, at.z)] = 1;
    return piece;
}

Box tightAround(const Region& region) {
    Box box;
    forEachVoxel(region.box, [&](VoxelIndex voxel) {
        if (region.inside[region.box.offsetOf(voxel)] != 0) box = box.united(Box::around(voxel));
    });
    return box;
}

Enclosure drawBox(Box box, int normal, bool delimits, const Grid& grid, Random& random) {
    const float looseness = random.chance(0.3F) ? 0 : random.uniform(0, 1);
    for (int axis = 0; axis < 3; ++axis) {
        const auto spare = [&, extent = static_cast<float>(box.extent(axis))] {
            const float voxels = extent * random.uniform(-0.05F, 0.18F) +
                                 random.uniform(0, 5) / static_cast<float>(grid.spacingMm[axis]);
            return axis == normal ? 0 : static_cast<int>(std::lround(looseness * voxels));
        };
        box.begin[axis] -= spare();
        box.end[axis] += spare();
    }
    return {box.intersected(grid.bounds()), delimits};
}

// A hand passes over a shape's inlets, and keeps an uneven distance from the rest.
Enclosure drawLasso(Region shape, bool delimits, const Grid& grid, Random& random) {
    const float distance = random.uniform(0.3F, 8), inlets = random.logUniform(1, 25);
    const Ripple unevenness = random.ripple(distance * random.uniform(0, 1), random.logUniform(15, 80));
    for (std::uint8_t& inside : shape.inside) inside ^= 1U;
    const std::vector<float> away = squaredDepths(shape, grid.spacingMm);
    for (std::size_t at = 0; at < away.size(); ++at)
        shape.inside[at] = std::sqrt(away[at]) <= distance + inlets ? 1 : 0;
    const std::vector<float> depths = squaredDepths(shape, grid.spacingMm);
    forEachVoxel(shape.box, [&](VoxelIndex voxel) {
        const std::size_t at = shape.box.offsetOf(voxel);
        const float depth = std::sqrt(depths[at]) + unevenness(vec(voxel.i, voxel.j, voxel.k));
        shape.inside[at] = away[at] == 0 || (depths[at] > 0 && depth > inlets) ? 1 : 0;
    });
    Region lasso(tightAround(shape));
    forEachVoxel(lasso.box,
                 [&](VoxelIndex voxel) { lasso.inside[lasso.box.offsetOf(voxel)] = shape.contains(voxel) ? 1 : 0; });
    return {lasso, delimits, grid.spacingMm};
}

}  // namespace

bool drawPrompt(const Task& task, Query& query, bool mayEnclose, Random& random) {
    const Errors errors(task, random);
    if (errors.empty()) return false;
    const bool first = query.strokes.empty() && !query.enclosure;
    VoxelIndex start = errors.draw(random);
    // Who wants an organ seldom points at its lesion.
    for (int tries = first && random.chance(0.8F) ? 3 : 0; tries > 0 && task.partAt(start) != task.subject.part;
         --tries)
        start = errors.draw(random);
    query.include = task.belongs(start);
    query.anchor = start;
    // A false positive that lies apart is a piece of its own.
    const bool apart = !query.include && !task.truthBox.grown({8, 8, 8}).contains(start) && random.chance(0.5F);
    query.labelBox = apart ? Box::around(start) : task.labelBox;
    query.bounds = Box::around(start);

    const int normal = random.chance(0.65F) ? 2 : random.integer(0, 1);
    const float kind = random.uniform() * (task.labelBox.empty() ? 1.F : 4.F);
    constexpr float solidBoxes = 0.06F, boxes = 0.25F, lassos = 0.36F, scribbles = 0.43F;
    query.encloses = mayEnclose && kind < lassos;
    if (!query.encloses) {
        query.strokes.push_back(
            {kind < scribbles ? drawScribble(task, start, normal, random) : std::vector{start}, query.include});
        for (const VoxelIndex voxel : query.strokes.back().voxels)
            query.bounds = query.bounds.united(Box::around(voxel));
        if (const VoxelIndex end = query.strokes.back().voxels.back(); task.isWrong(end) && random.chance(0.8F))
            query.anchor = end;
        return true;
    }
    const bool solid = kind < solidBoxes;
    Box within = task.truthBox.united(task.labelBox).grown({40, 40, 40}).intersected(task.grid().bounds());
    if (!solid) {
        within.begin[normal] = start[normal];
        within.end[normal] = start[normal] + 1;
    }
    const Region section = errorWithin(task, within, start, !task.labelBox.empty() || (!solid && random.chance(0.3F)));
    query.bounds = tightAround(section);
    const bool delimits = query.include && !query.mends();
    if (kind < boxes)
        query.enclosure = drawBox(query.bounds, solid ? -1 : normal, delimits, task.grid(), random);
    else
        query.enclosure = drawLasso(section, delimits, task.grid(), random);
    query.bounds = query.enclosure->bounds();
    return true;
}

}  // namespace limn::learn
