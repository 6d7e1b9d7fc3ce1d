#include "engine/learn/families/limn/starter/ErrorPrior.h"

#include <algorithm>
#include <functional>

#include "engine/core/volume/DistanceTransform.h"
#include "engine/learn/runtime/data/Pieces.h"

namespace limn::learn {

std::optional<ErrorPrior> ErrorPrior::of(const Query& query, const SamplingGrid& window,
                                         const std::vector<std::uint8_t>& labelled) {
    if (!query.mends() || query.bounds.voxelCount() != 1) return {};
    ErrorPrior prior(query, window, labelled);
    return std::isfinite(prior.squaredClickDepth_) ? std::optional(std::move(prior)) : std::nullopt;
}

ErrorPrior::ErrorPrior(const Query& query, const SamplingGrid& window, const std::vector<std::uint8_t>& labelled)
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

bool ErrorPrior::isMiddleOfPiece(std::vector<std::uint8_t> labelled, Size3 click) const {
    const auto offsetOf = [&](Size3 point) { return window_.size.offset(point.x, point.y, point.z); };
    labelled[offsetOf(click)] = 1;
    return std::ranges::none_of(takePiece(labelled, window_.size, click), [&](Size3 point) {
        return squaredDepths_[offsetOf(point)] > 2.5F * squaredClickDepth_;
    });
}

void ErrorPrior::addTo(std::vector<float>& margin, float weight) const {
    forEachPoint(window_.bounds(), window_.size,
                 [&](std::int64_t offset, Size3 point) { margin[offset] += weight * at(offset, point); });
}

// The weights are in the starter's logits, and are rounded from a logistic regression on simulated corrections.
float ErrorPrior::at(std::int64_t offset, Size3 point) const {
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

Vec3 ErrorPrior::placeOf(VoxelIndex voxel) const {
    Vec3 place;
    for (int axis = 0; axis < 3; ++axis) place[axis] = static_cast<float>(voxel[axis] * grid_.spacingMm[axis]);
    return place;
}

}  // namespace limn::learn
