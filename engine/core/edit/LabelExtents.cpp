#include "engine/core/edit/LabelExtents.h"

#include <algorithm>
#include <ranges>
#include <string>

#include "engine/core/Error.h"
#include "engine/core/volume/Scheme.h"

namespace limn {

LabelExtents::LabelExtents(const LabelMap& mask) : grid_(mask.grid) {
    for (int row = 0; row < grid_.size[1] * grid_.size[2]; ++row) {
        forEachValue(mask, {row, 0, grid_.size[0]}, [&](Span span, LabelValue label) { count(span, label, 1); });
        if (extents_.size() > mostLabels)
            throw Error("The mask has more than " + std::to_string(mostLabels) + " values. Is it an image?");
    }
}

void LabelExtents::relabel(Span span, LabelValue from, LabelValue to) {
    count(span, from, -1);
    count(span, to, 1);
}

void LabelExtents::count(Span span, LabelValue label, int sign) {
    if (label == 0) return;
    auto& [planes, voxels, sum] = extents_[label];
    voxels += std::int64_t{sign} * span.length();
    sum += sign > 0 ? digestOf(span) : -digestOf(span);
    if (planes[0].empty())
        for (int axis = 0; axis < 3; ++axis) planes[axis].resize(grid_.size[axis] + 1);
    const VoxelIndex first = span.first(grid_);
    planes[0][span.begin] += sign;
    planes[0][span.end] -= sign;
    planes[1][first.j] += sign * span.length();
    planes[2][first.k] += sign * span.length();
}

Box LabelExtents::box(LabelValue label) const {
    const auto found = extents_.find(label);
    if (found == extents_.end()) return {};
    const auto used = [](int voxels) { return voxels != 0; };
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        const std::vector<int>& planes = found->second.planes[axis];
        const auto first = std::ranges::find_if(planes, used);
        if (first == planes.end()) return {};
        box.begin[axis] = static_cast<int>(first - planes.begin());
        box.end[axis] = static_cast<int>(planes.rend() - std::ranges::find_if(std::views::reverse(planes), used));
    }
    --box.end.i;  // The last change across i is the one back to zero.
    return box;
}

std::int64_t LabelExtents::voxelCount(LabelValue label) const {
    const auto found = extents_.find(label);
    return found == extents_.end() ? 0 : found->second.voxels;
}

std::uint64_t LabelExtents::digest(LabelValue label) const {
    const auto found = extents_.find(label);
    return found == extents_.end() ? 0 : found->second.digest;
}

std::vector<LabelValue> LabelExtents::values() const {
    std::vector<LabelValue> values;
    for (const auto& [label, extent] : extents_)
        if (extent.voxels > 0) values.push_back(label);
    return values;
}

}  // namespace limn
