#include "engine/learn/families/limn/starter/Search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "engine/learn/families/limn/starter/WeighEvidence.h"

namespace limn::learn {
namespace {

// The first window shows enough of an organ to tell that it is one, but too little of a small lesion.
constexpr double firstStepMm = 2.8, smallMm = 15;
// They bound a click's time. A structure that goes on is left to the next click.
constexpr int mostLooks = 7;

}  // namespace

Search::Search(const Query& query, Settings settings)
    : query_(query), settings_(std::move(settings)), placer_(Orientation(query.scan.grid).uprightGrid(), query.anchor) {
    start();
    if (!settings_.seeksSmall || query.encloses || query.mends() || 2 * placer_.longestMm(query.bounds) > smallMm)
        return;
    const double ownMm = std::max(std::ranges::min(placer_.scan().spacingMm), firstStepMm / 5);
    if (ownMm > 0.6 * placer_.stepMm(next_.value())) return;
    move_ = Move::Probe;
    next_ = placer_.windowOn(query.bounds, ownMm, settings_.patch);
}

// A correction is seen with all of its structure, and a box or a lasso with room for more in other slices.
void Search::start() {
    const double side = settings_.patch.x, drawn = 1.5 * placer_.longestMm(query_.bounds) / side;
    double stepMm = settings_.output == Output::Part ? firstStepMm / 2 : firstStepMm;
    if (query_.mends())
        stepMm = std::clamp(1.2 * placer_.longestMm(query_.labelBox) / side, 1.3, 1.5 * firstStepMm);
    else if (query_.encloses)
        stepMm = std::min(stepMm, 2.2 * drawn);
    move_ = Move::Start;
    next_ = placer_.windowOn(query_.bounds, std::max(stepMm, drawn), settings_.patch);
}

void Search::writeInputs(const SamplingGrid& window, std::span<float> inputs) {
    window_ = window;
    std::vector<float> earlier(views_.empty() ? 0 : window.size.voxels());
    for (const View& view : views_) overlay(view.belief, view.change.grid(), window, earlier, settings_.threads);
    contents_ = learn::writeInputs(query_, window, earlier, settings_.threads, inputs);
}

Aim Search::aimAt(const SamplingGrid& window) const {
    Aim aim{.scanSize = placer_.scan().size, .include = query_.include, .completes = query_.completes};
    const auto addRoots = [&](const std::vector<VoxelIndex>& voxels) {
        for (const VoxelIndex voxel : voxels)
            if (window.shows(voxel)) aim.roots.push_back(window.nearest(voxel));
    };
    if (move_ == Move::Follow) {
        addRoots(openEnds_);
    } else if (query_.encloses && query_.enclosure) {
        aim.roots = pointsWithin(*query_.enclosure, window);
    } else {
        addRoots(query_.strokes.back().voxels);
        aim.anchor = window.nearest(query_.anchor);
    }
    return aim;
}

void Search::take(std::span<const float> logits) {
    const auto count = static_cast<std::size_t>(window_.size.voxels());
    const auto of = [&](Output output) { return logits.subspan(static_cast<std::size_t>(output) * count, count); };
    std::vector<float> margin(count), belief(count);
    // A structure's extent is a guess at first, and the best guess takes points that are a little less than half
    // likely.
    const float lean = query_.include ? settings_.leniency + (query_.mends() ? 0 : 0.5F) : -settings_.leniency;
    std::ranges::transform(of(settings_.output), of(Output::Background), margin.begin(),
                           [=](float logit, float background) { return logit - background + lean; });
    std::ranges::transform(of(settings_.output), of(Output::Background), belief.begin(),
                           [](float logit, float background) { return bounded((logit - background) / 5, -1, 1); });

    if (settings_.weighs) weighEvidence(query_, window_, contents_.labelled, margin);

    PredictedChange change(aimAt(window_), window_, std::move(margin), contents_.labelled);
    // One window cannot always hold on to a tube that took several to follow.
    if (move_ == Move::Refine && views_.size() > 1 && isTube() && !change.box().empty() &&
        placer_.longestMm(placer_.voxelsOf(change.box(), window_)) < 0.8 * placer_.longestMm(found()))
        return next_.reset();
    if (move_ != Move::Follow) {
        views_.clear();
        openEnds_.clear();
    }
    views_.push_back({std::move(contents_.image), std::move(belief), std::move(change)});
    if (move_ == Move::Probe && placer_.longestMm(found()) > smallMm) {
        views_.clear();
        start();
        return;
    }
    ++looks_;
    noteOpenEnds();
    chooseNext();
}

void Search::noteOpenEnds() {
    const SamplingGrid& window = views_.back().change.grid();
    if (move_ == Move::Follow) openEnds_.erase(openEnds_.begin());
    std::erase_if(openEnds_, [&](VoxelIndex end) { return window.shows(end, 1); });
    for (const Size3 point : views_.back().change.cutPoints()) {
        VoxelIndex end;
        for (int axis = 0; axis < 3; ++axis)
            end[axis] = static_cast<int>(std::lround(window.position(axis, point[axis])));
        if (std::none_of(views_.begin(), views_.end() - 1,
                         [&](const View& view) { return view.change.grid().shows(end, 1); }))
            openEnds_.push_back(end);
    }
}

Box Search::found() const {
    Box voxels;
    for (const View& view : views_)
        if (!view.change.box().empty()) voxels = voxels.united(placer_.voxelsOf(view.change.box(), view.change.grid()));
    return voxels;
}

// Such as the aorta, which is thick enough to pass for bulky.
bool Search::isTube() const {
    const Box voxels = found();
    std::array<double, 3> mm{};
    for (int axis = 0; axis < 3; ++axis) mm[axis] = voxels.extent(axis) * placer_.scan().spacingMm[axis];
    std::ranges::sort(mm);
    return mm[1] < 50 && mm[2] > 2.8 * mm[1];
}

void Search::chooseNext() {
    next_.reset();
    if (found().empty() || looks_ == mostLooks) return;
    if (openEnds_.size() > 2 && looks_ < mostLooks - 1) {
        // A structure that is mostly surface would be lost on a coarser grid.
        const bool thin = move_ == Move::Follow || views_.back().change.interiorShare() <= 0.42 || isTube();
        const bool bulky = !settings_.follows || !thin;
        move_ = bulky ? Move::Widen : Move::Follow;
        next_ = bulky ? wider() : along();
        return;
    }
    // A second closer look must gain more than the first.
    const double worthwhile = std::exchange(move_, Move::Refine) == Move::Refine ? 0.5 : 0.85;
    const SamplingGrid closer = settings_.shapes.empty() ? placer_.closestOn(found(), settings_.patch.voxels() * 3 / 2)
                                                         : placer_.closestOn(found(), settings_.shapes);
    const double now = placer_.stepMm(window_), then = placer_.stepMm(closer);
    if (then >= worthwhile * now) return;
    // It zooms in by no more than three at a time, since the coarser answer may be far too small.
    next_ = then > now / 3 ? closer : placer_.windowOn(found(), now / 3, closer.size);
}

// Half a window further on each side where the structure runs out, and less once the window is as wide as an organ.
SamplingGrid Search::wider() const {
    const double stepMm = placer_.stepMm(window_), moreMm = std::min(stepMm * settings_.patch.x / 2, 60.0);
    Box voxels = found();
    for (int axis = 0; axis < 3; ++axis) {
        const auto more = static_cast<int>(moreMm / placer_.scan().spacingMm[axis]);
        if (views_.back().change.cutAt(axis, 0) > 0) voxels.begin[axis] -= more;
        if (views_.back().change.cutAt(axis, 1) > 0) voxels.end[axis] += more;
    }
    voxels = voxels.intersected(placer_.scan().bounds());
    return placer_.windowOn(voxels, std::max(stepMm, placer_.longestMm(voxels) / (settings_.patch.x - 4)),
                            settings_.patch);
}

// Past the oldest open end, so that both ends of a vessel get their turn.
SamplingGrid Search::along() const {
    const VoxelIndex end = openEnds_.front();
    const auto left = std::ranges::find_if(views_, [&](const View& view) { return view.change.grid().shows(end, -1); });
    const SamplingGrid& from = left == views_.end() ? window_ : left->change.grid();
    const double zoom = isTube() ? std::max(1.0, firstStepMm / placer_.stepMm(window_)) : 1;
    VoxelIndex centre;
    for (int axis = 0; axis < 3; ++axis) {
        const double outward = 2 * from.indexAt(axis, end[axis]) / (from.size[axis] - 1) - 1;
        centre[axis] = end[axis] + static_cast<int>(0.33 * outward * settings_.patch[axis] * window_.step[axis] * zoom);
    }
    return placer_.windowOn(Box::around(centre), zoom * placer_.stepMm(window_), settings_.patch);
}

Region Search::answer() const {
    std::vector<Region> parts;
    Box box;
    for (const View& view : views_) {
        parts.push_back(toScan(view.change.field(), query_.scan, 0, view.image, settings_.threads));
        box = box.united(parts.back().box);
    }
    if (parts.size() == 1) return std::move(parts.front());
    Region all(box);
    for (const Region& part : parts)
        forEachVoxel(part.box,
                     [&](VoxelIndex at) { all.inside[box.offsetOf(at)] |= part.inside[part.box.offsetOf(at)]; });
    return all;
}

}  // namespace limn::learn
