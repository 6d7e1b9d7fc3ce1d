#include "engine/learn/families/limn/starter/WeighEvidence.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "engine/core/volume/DistanceTransform.h"
#include "engine/learn/runtime/data/Pieces.h"

// The weights are in the starter's logits, and are rounded from a logistic regression on simulated corrections.
namespace limn::learn {
namespace {

constexpr float surest = 8;

/// What a click says of the error that it mends. People click in the middle of one, so it is about as deep as the
/// click.
class ErrorPrior {
public:
    ErrorPrior(const Query& query, const SamplingGrid& window, const std::vector<std::uint8_t>& labelled)
        : window_(window), grid_(Orientation(query.scan.grid).uprightGrid()), click_(placeOf(query.anchor)) {
        Region changeable(window.bounds());
        std::ranges::transform(labelled, changeable.inside.begin(),
                               [&](std::uint8_t has) { return (has != 0) != query.include; });
        std::array<double, 3> stepMm{};
        std::ranges::transform(window.step, grid_.spacingMm, stepMm.begin(), std::multiplies{});
        squaredDepths_ = squaredDepths(changeable, stepMm);

        const Size3 point = window.nearest(query.anchor);
        squaredClickDepth_ = std::max(squaredDepths_[window.size.nearest(vec(point.x, point.y, point.z))],
                                      static_cast<float>(stepMm[0] * stepMm[0]));
        reachMm_ = std::sqrt(squaredClickDepth_) + static_cast<float>(std::cbrt(grid_.voxelVolumeMm3())) / 2;
        for (const Stroke& stroke : query.strokes)
            if (stroke.include != query.include && stroke.voxels.size() == 1)
                opposed_.push_back(placeOf(stroke.voxels.front()));
    }

    /// Whether the window shows any of the outline from which depths are measured.
    [[nodiscard]] bool holds() const { return std::isfinite(squaredClickDepth_); }
    [[nodiscard]] float clickDepthMm() const { return std::sqrt(squaredClickDepth_); }

    /// Whether the label's piece under an exclude click is hardly thicker anywhere, and so may be wrong as a whole.
    [[nodiscard]] bool isMiddleOfPiece(std::vector<std::uint8_t> labelled, Size3 click) const {
        const auto offsetOf = [&](Size3 point) { return window_.size.offset(point.x, point.y, point.z); };
        labelled[offsetOf(click)] = 1;
        return std::ranges::none_of(takePiece(labelled, window_.size, click), [&](Size3 point) {
            return squaredDepths_[offsetOf(point)] > 2.5F * squaredClickDepth_;
        });
    }

    /// In favour of changing a point. It is bounded, so that models that are sure can still follow an error far.
    [[nodiscard]] float at(std::int64_t offset, Size3 point) const {
        Vec3 place;
        for (int axis = 0; axis < 3; ++axis)
            place[axis] = static_cast<float>(window_.position(axis, point[axis]) * grid_.spacingMm[axis]);
        const auto squaredMmTo = [&](Vec3 other) { return (place - other).dot(place - other); };
        const float toClick = squaredMmTo(click_), deeper = squaredDepths_[offset] / squaredClickDepth_;
        float toOpposed = HUGE_VALF;
        for (const Vec3 other : opposed_) toOpposed = lesser(toOpposed, squaredMmTo(other));
        const float near = 4.5F * fastExp(-toClick / (2 * reachMm_ * reachMm_));
        const float tooDeep = deeper > 5 ? 4 : 2.5F * std::log(greater(deeper, 1));
        const float contested = toOpposed >= 9 * toClick ? 0 : 2 * fastExp(-toOpposed / toClick);
        return near - tooDeep - contested - 1.4F;
    }

private:
    [[nodiscard]] Vec3 placeOf(VoxelIndex voxel) const {
        Vec3 place;
        for (int axis = 0; axis < 3; ++axis) place[axis] = static_cast<float>(voxel[axis] * grid_.spacingMm[axis]);
        return place;
    }

    const SamplingGrid& window_;
    Grid grid_;
    Vec3 click_;
    std::vector<Vec3> opposed_;  ///< Earlier clicks of the other kind.
    std::vector<float> squaredDepths_;
    float squaredClickDepth_ = 0, reachMm_ = 0;
};

std::optional<ErrorPrior> priorOf(const Query& query, const SamplingGrid& window,
                                  const std::vector<std::uint8_t>& labelled) {
    if (!query.mends() || query.bounds.voxelCount() != 1) return {};
    ErrorPrior prior(query, window, labelled);
    return prior.holds() ? std::optional(std::move(prior)) : std::nullopt;
}

// With no study model to show how far an error goes, the prior would cut a large one short wherever the click misses
// its middle. So it only holds back a click beside the outline, which would otherwise redraw the structure.
void weighClickAlone(const ErrorPrior& prior, const SamplingGrid& window, float sign, std::vector<float>& margin) {
    constexpr float fullWithinMm = 3;
    const float weight = bounded(2 - prior.clickDepthMm() / fullWithinMm, 0, 1);
    if (weight == 0) return;
    forEachPoint(window.bounds(), window.size,
                 [&](std::int64_t at, Size3 point) { margin[at] += sign * weight * prior.at(at, point); });
}

}  // namespace

void weighEvidence(const Query& query, const SamplingGrid& window, const std::vector<std::uint8_t>& labelled,
                   std::vector<float>& margin) {
    const Size3 size = window.size;
    const float sign = query.include ? 1 : -1;
    const std::optional<ErrorPrior> prior = priorOf(query, window, labelled);
    const std::vector<float> odds =
        query.logOdds ? query.logOdds({{size.x, size.y, size.z}, window.origin, window.step}) : std::vector<float>();
    if (odds.empty()) {
        // A window further along a thin structure cannot tell how deep the click was.
        const Size3 click = window.nearest(query.anchor);
        if (!prior || !window.bounds().contains({click.x, click.y, click.z})) return;
        if (query.include || !prior->isMiddleOfPiece(labelled, click)) weighClickAlone(*prior, window, sign, margin);
        return;
    }

    const auto forChange = [&](float logit) { return bounded(sign * logit, -surest, surest); };
    const VoxelIndex anchor = query.anchor;
    const float atAnchor = forChange(query.logOdds({{1, 1, 1}, {1.0 * anchor.i, 1.0 * anchor.j, 1.0 * anchor.k}})[0]);

    // A model that the prompt contradicts counts for little, and only where it differs from what it said there. One
    // that it bears out counts about as much as the starter.
    const float weight = mix(0.3F, query.mends() ? 0.7F : 1, 1 / (1 + std::exp(-atAnchor)));
    const float discounted = (prior ? 0.85F : 1) * lesser(atAnchor, 0);
    forEachPoint(window.bounds(), window.size, [&](std::int64_t at, Size3 point) {
        const float expected = prior ? prior->at(at, point) : 0;
        margin[at] = sign * (forChange(margin[at]) + weight * (forChange(odds[at]) - discounted) + expected);
    });
}

}  // namespace limn::learn
