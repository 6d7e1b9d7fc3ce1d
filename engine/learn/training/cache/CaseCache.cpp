#include "engine/learn/training/cache/CaseCache.h"

#include <cstring>
#include <format>

#include "engine/core/Error.h"
#include "engine/learn/runtime/device/Memory.h"

namespace limn::learn {

std::optional<CachedScales> CaseCache::admit(const TrainingCase& labelled, StageClock& clock) {
    clock.enter(Stage::Wait, Work::readingCases, labelled.id);
    const std::vector<PreparedCase> scales = reader_.tryToPrepare(labelled, model_);
    if (scales.empty()) return std::nullopt;

    if (const auto earlier = held_.extract(labelled.id)) {
        Moment(device_).wait();  // Queued kernels may still be reading it.
        const auto [itsTier, itsBytes] = earlier.mapped();
        --shareOf(itsTier).cases;
        shareOf(itsTier).bytes -= itsBytes;
    }
    clock.enter(Stage::Transfer, "upload cases", labelled.id);
    std::uint64_t bytes = 0;
    for (const PreparedCase& prepared : scales) {
        bytes += prepared.voxels.bytes();
        boxBytes_ = std::max(boxBytes_, largestBox(prepared.voxels, model_.plan.patch));
    }
    // Other programs may have taken memory since it was measured, so a tier that refuses passes the case on.
    Tier tier = tierFor(bytes);
    std::optional<CachedScales> cached = placeAll(scales, tier);
    while (!cached) {
        if (tier == Tier::Device) room_.device = 0;
        tier = tier == Tier::Device ? tierFor(bytes) : Tier::Disk;
        cached = placeAll(scales, tier);
    }
    held_[labelled.id] = {tier, bytes};
    ++shareOf(tier).cases;
    shareOf(tier).bytes += bytes;
    return cached;
}

// Each tier keeps room for the boxes on their way from the slower ones. On the CPU those need no second copy.
Tier CaseCache::tierFor(std::uint64_t bytes) {
    const bool cuda = device_.isCuda();
    const std::uint64_t fetched = boxesAhead * boxBytes_;
    const bool withinRate = !room_.deviceShare || static_cast<double>(use_.device.cases) + 0.5 <=
                                                      *room_.deviceShare * static_cast<double>(held_.size() + 1);
    if (withinRate && use_.device.bytes + bytes + fetched <= room_.device) return Tier::Device;
    return use_.pinned.bytes + bytes + (cuda ? fetched : 0) <= room_.pinned ? Tier::Pinned : Tier::Disk;
}

std::optional<CachedScales> CaseCache::placeAll(const std::vector<PreparedCase>& scales, Tier tier) {
    std::optional<CachedCase> whole = place(scales.front(), tier);
    if (!whole) return std::nullopt;
    CachedScales all{std::move(*whole), {}, scales.front().truth};
    for (int scale = 1; scale < std::ssize(scales); ++scale) {
        if (scales[scale].voxels.size.voxels() == 0) continue;
        std::optional<CachedCase> closer = place(scales[scale], tier);
        if (!closer) return std::nullopt;
        closer->keepLandmarksOf(model_.plan.refinements[scale - 1].classes);
        all.closer.emplace(scale, std::move(*closer));
    }
    return all;
}

std::optional<CachedCase> CaseCache::place(const PreparedCase& prepared, Tier tier) {
    const VolumeView& voxels = prepared.voxels;
    if (tier == Tier::Device) {
        std::shared_ptr<void> block;
        if (!fitsInMemory([&] { block = allocateBytes(device_, voxels.bytes()); })) return std::nullopt;
        uploadBytes(device_, block.get(), voxels.image, voxels.bytes());
        return CachedCase(voxels, prepared.zeroLevels, tier, block);
    }
    if (tier == Tier::Pinned) {
        const std::shared_ptr<void> block = allocatePinned(device_, voxels.bytes());
        if (!block) return std::nullopt;
        std::memcpy(block.get(), voxels.image, voxels.bytes());
        return CachedCase(voxels, prepared.zeroLevels, tier, block);
    }
    try {
        const PreparedCase mapped = reader_.onDisk(prepared);
        CachedCase cached(voxels, prepared.zeroLevels, Tier::Disk, {mapped.blob.owner, mapped.voxels.image});
        releasePages(mapped.blob.bytes.data(), mapped.blob.bytes.size());
        return cached;
    } catch (const Error& fault) {
        throw Error(
            std::format("The cases do not all fit in memory, and the rest cannot go to the disk. {}", fault.what()));
    }
}

CacheUse::Share& CaseCache::shareOf(Tier tier) {
    return tier == Tier::Device ? use_.device : (tier == Tier::Pinned ? use_.pinned : use_.disk);
}

}  // namespace limn::learn
