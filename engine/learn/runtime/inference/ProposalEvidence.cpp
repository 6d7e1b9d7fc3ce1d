#include "engine/learn/runtime/inference/ProposalEvidence.h"

#include <algorithm>
#include <utility>

#include "engine/learn/runtime/inference/UnsurePlaces.h"

namespace limn::learn {
namespace {

constexpr float surestLogOdds = 16;

void overlayMargin(const ClassRanks& ranks, int target, const SamplingGrid& window, std::vector<float>& onto) {
    const Box near = ranks.grid.pointsWithin(window.part(window.bounds().grown({1, 1, 1})));
    const Box points = near.grown({1, 1, 1}).intersected(ranks.grid.bounds());
    if (points.empty()) return;
    std::vector<float> margin;
    margin.reserve(points.voxelCount());
    forEachVoxel(points, [&](VoxelIndex at) {
        const float value = ranks.marginAt(ranks.grid.size.offset(at.i, at.j, at.k), target);
        margin.push_back(bounded(value, -surestLogOdds, surestLogOdds));
    });
    overlay(margin, ranks.grid.part(points), window, onto, 1);
}

}  // namespace

ProposalEvidence::ProposalEvidence(Proposal proposal, Plan plan, LabelScheme labels, const Grid& scan)
    : proposal_(std::move(proposal)), plan_(std::move(plan)), labels_(std::move(labels)), scan_(scan) {}

LabelMap ProposalEvidence::mask() const {
    LabelMap mask(scan_);
    for (const auto& [target, spans] : proposal_.classes)
        for (const Span span : spans)
            std::fill_n(&mask.voxels[span.offset(scan_)], span.length(), labels_[target - 1].value);
    return mask;
}

std::vector<float> ProposalEvidence::logOdds(LabelValue label, const Lattice& points) const {
    const int target = 1 + static_cast<int>(std::ranges::find(labels_, label, &Label::value) - labels_.begin());
    if (!proposal_.classes.contains(target)) return {};
    const SamplingGrid window{{points.size[0], points.size[1], points.size[2]}, points.origin, points.step};
    std::vector<float> odds(window.size.voxels(), -surestLogOdds);
    for (const ClassRanks& ranks : proposal_.ranks)
        if (ranks.scale == 0 || ranks.scale == plan_.scaleOf(target)) overlayMargin(ranks, target, window, odds);
    return odds;
}

std::vector<UnsurePlace> ProposalEvidence::unsurePlaces() const {
    std::vector<UnsurePlace> places = unsurePlacesOf(proposal_, plan_, scan_);
    for (UnsurePlace& place : places) place.label = labels_[place.label - 1].value;
    return places;
}

}  // namespace limn::learn
