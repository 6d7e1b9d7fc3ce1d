#include "engine/core/volume/LabelMap.h"

#include <algorithm>

#include "engine/core/platform/Pages.h"

namespace limn {
namespace {

constexpr std::size_t labelsInAPage = hugePageBytes / sizeof(LabelValue);

/// Grows the voxels to `count`, a page at a time, so that the background is never in memory all at once.
template <class GrowTo>
void growSparsely(std::vector<LabelValue>& voxels, std::size_t count, const GrowTo& growTo) {
    constexpr std::size_t worthIt = 16 * labelsInAPage;
    if (voxels.capacity() < worthIt) return growTo(count);
    if (voxels.empty()) preferHugePages(voxels.data(), voxels.capacity() * sizeof(LabelValue));
    while (voxels.size() < count) {
        const std::size_t unfinished = voxels.size() - std::min(voxels.size(), labelsInAPage - 1);
        growTo(std::min(count, voxels.size() + labelsInAPage));
        releaseZeroPages(std::as_writable_bytes(std::span(voxels).subspan(unfinished)));
    }
}

}  // namespace

LabelMap::LabelMap(const Grid& on) : grid(on) {
    voxels.reserve(on.voxelCount());
    growSparsely(voxels, on.voxelCount(), [&](std::size_t size) { voxels.resize(size); });
}

LabelMap::LabelMap(const LabelMap& other) : grid(other.grid) {
    voxels.reserve(other.voxels.size());
    append(other.voxels);
}

void LabelMap::append(std::span<const LabelValue> values) {
    const std::size_t first = voxels.size();
    growSparsely(voxels, first + values.size(), [&](std::size_t size) {
        const auto more = values.subspan(voxels.size() - first, size - voxels.size());
        voxels.insert(voxels.end(), more.begin(), more.end());
    });
}

}  // namespace limn
