#include "engine/learn/families/limn/starter/WeighEvidence.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/learn/families/limn/starter/ErrorPrior.h"

// The weights are in the starter's logits, and are rounded from a logistic regression on simulated corrections.
namespace limn::learn {
namespace {

constexpr float surest = 8;

// With no study model to show how far an error goes, the prior would cut a large one short wherever the click misses
// its middle. So it only holds back a click beside the outline, which would otherwise redraw the structure.
void weighClickAlone(const Query& query, const SamplingGrid& window, const std::vector<std::uint8_t>& labelled,
                     std::vector<float>& margin) {
    // A window further along a thin structure cannot tell how deep the click was.
    if (!window.shows(query.anchor)) return;
    const std::optional<ErrorPrior> prior = ErrorPrior::of(query, window, labelled);
    if (!prior) return;
    constexpr float fullWithinMm = 3;
    const float weight = (query.include ? 1.0F : -1.0F) * bounded(2 - prior->clickDepthMm() / fullWithinMm, 0, 1);
    if (weight == 0 || (!query.include && prior->isMiddleOfPiece(labelled, window.nearest(query.anchor)))) return;
    prior->addTo(margin, weight);
}

}  // namespace

void weighEvidence(const Query& query, const SamplingGrid& window, const std::vector<std::uint8_t>& labelled,
                   std::vector<float>& margin) {
    const Size3 size = window.size;
    const std::vector<float> odds =
        query.logOdds ? query.logOdds({{size.x, size.y, size.z}, window.origin, window.step}) : std::vector<float>();
    if (odds.empty()) return weighClickAlone(query, window, labelled, margin);

    const float sign = query.include ? 1 : -1;
    const std::optional<ErrorPrior> prior = ErrorPrior::of(query, window, labelled);
    const auto forChange = [&](float logit) { return bounded(sign * logit, -surest, surest); };
    const VoxelIndex anchor = query.anchor;
    const float atAnchor = forChange(query.logOdds({{1, 1, 1}, {1.0 * anchor.i, 1.0 * anchor.j, 1.0 * anchor.k}})[0]);

    // A model that the prompt contradicts counts for little, and only where it differs from what it said there. One
    // that it bears out counts about as much as the starter.
    const float weight = mix(0.3F, query.mends() ? 0.7F : 1, 1 / (1 + std::exp(-atAnchor)));
    const float discounted = (prior ? 0.85F : 1) * lesser(atAnchor, 0);
    std::ranges::transform(margin, odds, margin.begin(), [&](float starter, float study) {
        return sign * (forChange(starter) + weight * (forChange(study) - discounted));
    });
    if (prior) prior->addTo(margin, sign);
}

}  // namespace limn::learn
