#include "engine/learn/runtime/inference/PredictedChange.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "engine/learn/runtime/data/Pieces.h"

namespace limn::learn {
namespace {

using Points = std::vector<std::uint8_t>;

Box wholeOf(Size3 size) { return {{}, {size.x, size.y, size.z}}; }

Box around(Size3 point, int reach, Size3 size) {
    return Box::around({point.x, point.y, point.z}).grown({reach, reach, reach}).intersected(wholeOf(size));
}

float distance(Size3 a, Size3 b) { return vec(a.x - b.x, a.y - b.y, a.z - b.z).length(); }

Box pointsInScan(const SamplingGrid& grid, const std::array<int, 3>& scanSize) {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        box.begin[axis] = static_cast<int>(std::ceil(grid.indexAt(axis, -0.5)));
        box.end[axis] = static_cast<int>(std::floor(grid.indexAt(axis, scanSize[axis] - 0.5))) + 1;
    }
    return box.intersected(wholeOf(grid.size));
}

// Adds to `to` the two neighbours along an axis of each point of `from`.
void spread(const Points& from, Points& to, Size3 size, int axis) {
    const std::int64_t stride = axis == 0 ? 1 : (axis == 1 ? size.x : size.offset(0, 0, 1));
    Box pairs = wholeOf(size);
    --pairs.end[axis];
    const std::uint8_t* in = from.data();
    std::uint8_t* out = to.data();
    forEachPoint(pairs, size, [=](std::int64_t at, Size3 /*point*/) { out[at] |= in[at + stride]; });
    forEachPoint(pairs, size, [=](std::int64_t at, Size3 /*point*/) { out[at + stride] |= in[at]; });
}

Points withNeighbours(const Points& points, Size3 size) {
    Points grown = points;
    for (int axis = 0; axis < 3; ++axis) spread(points, grown, size, axis);
    return grown;
}

// With the diagonal neighbours too.
Points withSurroundings(Points points, Size3 size) {
    for (int axis = 0; axis < 3; ++axis) spread(Points(points), points, size, axis);
    return points;
}

Points without(Points points, const Points& others) {
    std::ranges::transform(points, others, points.begin(), std::greater{});
    return points;
}

Points united(Points points, const Points& others) {
    std::ranges::transform(points, others, points.begin(), std::bit_or{});
    return points;
}

Points inverse(Points points) {
    for (std::uint8_t& point : points) point ^= 1;
    return points;
}

// Where the network disagrees with the user, the user wins, and so do the nearby points that score no lower.
void obey(std::vector<float>& score, Size3 size, Size3 anchor) {
    constexpr float convinced = 0.4F, sigma = 2.5F;
    const float shortfall = convinced - score[size.offset(anchor.x, anchor.y, anchor.z)];
    if (shortfall <= 0) return;
    forEachPoint(around(anchor, 8, size), size, [&](std::int64_t at, Size3 point) {
        const float away = distance(point, anchor) / sigma;
        score[at] += shortfall * fastExp(-0.5F * away * away);
    });
}

// A film on the label that stays is a mere difference of opinion with whoever drew it, and through it one click would
// redraw the whole structure. So a change keeps only its thick parts and their rim. A prompt on a film says that films
// are what is wrong, so then thinner ones are kept, and any beside the prompt.
void dropFilms(Points& wanted, const Points& labelled, Size3 size, std::optional<Size3> anchor,
               const std::vector<Size3>& roots) {
    constexpr int nearby = 4;
    const Points onePointAway = withNeighbours(without(labelled, wanted), size);
    Points kept = without(wanted, withNeighbours(inverse(wanted), size));
    if (anchor && withSurroundings(kept, size)[size.offset(anchor->x, anchor->y, anchor->z)] != 0) {
        // What lies beyond a film keeps its way back to the label, however thin that is.
        const Points beyond = without(wanted, withNeighbours(onePointAway, size));
        kept = united(withSurroundings(united(std::move(kept), beyond), size),
                      withNeighbours(withNeighbours(beyond, size), size));
    } else {
        kept = withNeighbours(without(wanted, onePointAway), size);
        if (anchor)
            forEachPoint(around(*anchor, nearby, size), size,
                         [&](std::int64_t at, Size3 point) { kept[at] |= distance(point, *anchor) <= nearby ? 1 : 0; });
    }
    for (const Size3 root : roots) kept[size.offset(root.x, root.y, root.z)] = 1;
    std::ranges::transform(wanted, kept, wanted.begin(), std::bit_and{});
}

// Where the network is unsure, a change would leave crumbs of a leak, or pinholes in an organ. So it takes in the small
// pieces that it cuts off, unless the network is sure of one, and counts as sure itself away from its outline.
void takeCrumbs(std::vector<Size3>& piece, std::vector<float>& score, Points left, Size3 size) {
    constexpr float sure = 3;
    const auto offsetOf = [&](Size3 point) { return size.offset(point.x, point.y, point.z); };
    Points inPiece(left.size());
    for (const Size3 point : piece) {
        inPiece[offsetOf(point)] = 1;
        left[offsetOf(point)] = 0;
    }
    const std::size_t most = piece.size() / 5;
    const Points beside = withNeighbours(inPiece, size);
    Points unseen = left;
    forEachPoint(wholeOf(size), size, [&](std::int64_t at, Size3 start) {
        if ((beside[at] & unseen[at]) == 0) return;
        const std::vector<Size3> rest = takePiece(unseen, size, start);
        if (rest.size() > most ||
            std::ranges::any_of(rest, [&](Size3 point) { return score[offsetOf(point)] < -sure; }))
            return;
        for (const Size3 point : rest) left[offsetOf(point)] = 0;
        piece.insert(piece.end(), rest.begin(), rest.end());
    });
    const Points outline = withNeighbours(left, size);
    for (const Size3 point : piece)
        if (const std::int64_t at = offsetOf(point); outline[at] == 0) score[at] = greater(score[at], sure);
}

}  // namespace

bool completes(const PromptRequest& request) {
    const Prompt& prompt = request.prompt;
    return prompt.include && prompt.bounds().voxelCount() > 1 && request.layer.at(request.anchor) == prompt.label;
}

Aim aimOf(const PromptRequest& request, const SamplingGrid& grid) {
    const Orientation orientation(request.layer.grid());
    Aim aim{orientation.uprightGrid().size, request.prompt.include, completes(request)};
    if (!request.prompt.encloses()) {
        aim.anchor = grid.nearest(orientation.toUpright(request.anchor));
        return aim;
    }
    const auto [begin, end] = orientation.toUpright(request.prompt.bounds());
    const Size3 first = grid.nearest(begin), last = grid.nearest({end.i - 1, end.j - 1, end.k - 1});
    const Box points =
        wholeOf(grid.size).intersected({{first.x, first.y, first.z}, {last.x + 1, last.y + 1, last.z + 1}});
    forEachPoint(points, grid.size, [&](std::int64_t /*at*/, Size3 point) { aim.roots.push_back(point); });
    return aim;
}

PredictedChange::PredictedChange(const Aim& aim, const SamplingGrid& grid, std::vector<float> margin,
                                 const Points& labelled)
    : grid_(grid), scanSize_(aim.scanSize), score_(std::move(margin)), changing_(score_.size()) {
    const Size3 size = grid.size;
    const auto offsetOf = [&](Size3 point) { return size.offset(point.x, point.y, point.z); };
    const Points agreed = aim.include ? labelled : inverse(labelled);
    if (!aim.include)
        for (float& value : score_) value = -value;
    std::optional<Size3> anchor = aim.anchor;
    for (int axis = 0; anchor && axis < 3; ++axis) (*anchor)[axis] = std::clamp((*anchor)[axis], 0, size[axis] - 1);
    if (anchor) obey(score_, size, *anchor);

    const bool whole = aim.completes;
    Points changeable(score_.size()), wanted(score_.size());
    forEachPoint(pointsInScan(grid, scanSize_), size,
                 [open = changeable.data(), out = wanted.data(), score = score_.data(), done = agreed.data()](
                     std::int64_t at, Size3 /*point*/) {
                     open[at] = done[at] ^ 1;
                     out[at] = (score[at] > 0 ? 1 : 0) & open[at];
                 });
    dropFilms(wanted, labelled, size, anchor, aim.roots);
    if (whole) wanted = united(std::move(wanted), labelled);
    if (anchor) {
        wanted[offsetOf(*anchor)] = 1;
        piece_ = takePiece(wanted, size, *anchor);
    }
    for (const Size3 root : aim.roots)
        if (wanted[offsetOf(root)] != 0) std::ranges::copy(takePiece(wanted, size, root), std::back_inserter(piece_));
    takeCrumbs(piece_, score_, std::move(changeable), size);

    if (!piece_.empty()) box_ = around(piece_.front(), 0, size);
    for (const Size3& point : piece_) {
        const std::int64_t at = offsetOf(point);
        changing_[at] = whole ? labelled[at] ^ 1 : 1;
        for (int axis = 0; axis < 3; ++axis) {
            box_.begin[axis] = std::min(box_.begin[axis], point[axis]);
            box_.end[axis] = std::max(box_.end[axis], point[axis] + 1);
        }
    }
}

bool PredictedChange::isCut(Size3 point, int axis, int side) const {
    if (point[axis] != (side == 0 ? 0 : grid_.size[axis] - 1)) return false;
    const double beyond = grid_.position(axis, point[axis] + 2 * side - 1);
    return beyond >= -0.5 && beyond <= scanSize_[axis] - 0.5;
}

int PredictedChange::cutAt(int axis, int side) const {
    return static_cast<int>(std::ranges::count_if(piece_, [&](Size3 point) { return isCut(point, axis, side); }));
}

std::vector<Size3> PredictedChange::cutPoints() const {
    std::vector<Size3> points;
    for (int face = 0; face < 6; ++face)
        std::ranges::copy_if(piece_, std::back_inserter(points),
                             [&](Size3 point) { return isCut(point, face / 2, face % 2); });
    return points;
}

double PredictedChange::interiorShare() const {
    const Size3 size = grid_.size;
    Points outside(score_.size(), 1);
    for (const Size3 point : piece_) outside[size.offset(point.x, point.y, point.z)] = 0;
    // A structure goes on beyond a thin scan, so that is no surface.
    const Box inScan = pointsInScan(grid_, scanSize_);
    forEachPoint(wholeOf(size), size, [&](std::int64_t at, Size3 point) {
        outside[at] &= inScan.contains({point.x, point.y, point.z}) ? 1 : 0;
    });
    const Points surface = withNeighbours(outside, size);
    const auto interior = std::ranges::count_if(
        piece_, [&](Size3 point) { return surface[size.offset(point.x, point.y, point.z)] == 0; });
    return static_cast<double>(interior) / static_cast<double>(std::max<std::size_t>(piece_.size(), 1));
}

Field PredictedChange::field() const { return fieldOn(wholeOf(grid_.size)); }

// Three points are as far from the piece as `toScan` reads.
Field PredictedChange::fieldNearby() const { return fieldOn(box_.grown({3, 3, 3}).intersected(wholeOf(grid_.size))); }

Field PredictedChange::fieldOn(const Box& part) const {
    const Size3 size{part.extent(0), part.extent(1), part.extent(2)}, corner{part.begin.i, part.begin.j, part.begin.k};
    Points near(size.voxels());
    std::vector<float> values(near.size());
    for (int row = 0; row < size.rows(); ++row) {
        const std::int64_t from = grid_.size.offset(corner.x, corner.y + row % size.y, corner.z + row / size.y);
        std::copy_n(&changing_[from], size.x, &near[size.rowStart(row)]);
        std::copy_n(&score_[from], size.x, &values[size.rowStart(row)]);
    }
    // One point of slack lets the piece meet a mask that is finer than the grid.
    if (grid_.step != std::array{1.0, 1.0, 1.0}) near = withSurroundings(std::move(near), size);
    constexpr float sure = 8;
    for (std::size_t at = 0; at < values.size(); ++at)
        values[at] = near[at] != 0 ? bounded(values[at], -sure, sure) : -sure;
    Box piece = box_;
    for (int axis = 0; axis < 3; ++axis) {
        piece.begin[axis] -= corner[axis];
        piece.end[axis] -= corner[axis];
    }
    return {grid_.part(corner, size), piece, std::move(values)};
}

}  // namespace limn::learn
