#include "engine/learn/training/cache/CaseCache.h"

#include <cstring>
#include <format>

#include "engine/core/Error.h"
#include "engine/learn/runtime/device/Memory.h"

namespace limn::learn {

std::optional<CachedCase> CaseCache::admit(const TrainingCase& labelled, StageClock& clock) {
    clock.enter(Stage::Wait, Work::readingCases, labelled.id);
    const std::optional<PreparedCase> prepared = reader_.tryToPrepare(labelled, model_);
    if (!prepared) return std::nullopt;

    if (const auto earlier = held_.extract(labelled.id)) {
        Moment(device_).wait();  // Queued kernels may still be reading it.
        const auto [tier, bytes] = earlier.mapped();
        --shareOf(tier).cases;
        shareOf(tier).bytes -= bytes;
    }
    clock.enter(Stage::Transfer, "upload cases", labelled.id);
    CachedCase cached = place(*prepared, tierFor(prepared->voxels));
    held_[labelled.id] = {cached.tier(), prepared->voxels.bytes()};
    ++shareOf(cached.tier()).cases;
    shareOf(cached.tier()).bytes += prepared->voxels.bytes();
    return cached;
}

// Each tier keeps room for the boxes on their way from the slower ones. On the CPU those need no second copy.
Tier CaseCache::tierFor(const VolumeView& voxels) {
    boxBytes_ = std::max(boxBytes_, largestBox(voxels, model_.plan.patch));
    const bool cuda = device_.isCuda();
    const std::uint64_t fetched = boxesAhead * boxBytes_;
    const bool withinRate = !room_.deviceShare || static_cast<double>(use_.device.cases) + 0.5 <=
                                                      *room_.deviceShare * static_cast<double>(held_.size() + 1);
    if (withinRate && use_.device.bytes + voxels.bytes() + fetched <= room_.device) return Tier::Device;
    return use_.pinned.bytes + voxels.bytes() + (cuda ? fetched : 0) <= room_.pinned ? Tier::Pinned : Tier::Disk;
}

// Other programs may have taken memory since it was measured, so a tier that refuses passes the case on.
CachedCase CaseCache::place(const PreparedCase& prepared, Tier tier) {
    const VolumeView& voxels = prepared.voxels;
    if (tier == Tier::Device) {
        if (std::shared_ptr<void> block; fitsInMemory([&] { block = allocateBytes(device_, voxels.bytes()); })) {
            uploadBytes(device_, block.get(), voxels.image, voxels.bytes());
            return {voxels, prepared.zeroLevels, tier, block};
        }
        room_.device = 0;
        tier = tierFor(voxels);
    }
    if (tier == Tier::Pinned)
        if (const std::shared_ptr<void> block = allocatePinned(device_, voxels.bytes())) {
            std::memcpy(block.get(), voxels.image, voxels.bytes());
            return {voxels, prepared.zeroLevels, tier, block};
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
