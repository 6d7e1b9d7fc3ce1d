#include "engine/learn/training/patches/Prefetcher.h"

#include <limits>
#include <new>

#include "engine/core/platform/Pages.h"
#include "engine/learn/runtime/device/Memory.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {
namespace {

// All that SamplePatch may read for the framing, in any of its poses, with a voxel to spare for rounding.
void setBox(Framing& framing, Size3 patch) {
    const Warp& warp = framing.warp;
    const Vec3 reach =
        patch.centre() + Vec3{std::abs(warp.x.amplitude), std::abs(warp.y.amplitude), std::abs(warp.z.amplitude)};
    std::vector<Motion::Pose> poses{{framing.origin, framing.axes}};
    if (const auto& motion = framing.artefacts.motion)
        poses.insert(poses.end(), motion->poses.begin(), motion->poses.end());

    const VolumeView& volume = framing.source->view();
    framing.box = VolumeView{.size = {}, .channels = volume.channels};
    for (int axis = 0; axis < 3; ++axis) {
        float low = std::numeric_limits<float>::max(), high = -low;
        for (const auto& [origin, axes] : poses) {
            const float centre = (origin + axes * patch.centre())[axis];
            const float half = reach.dot({std::abs(axes.x[axis]), std::abs(axes.y[axis]), std::abs(axes.z[axis])});
            low = std::min(low, centre - half);
            high = std::max(high, centre + half);
        }
        const auto inside = [&](float at) {
            return std::clamp(static_cast<int>(std::floor(at)), 0, volume.size[axis] - 1);
        };
        framing.boxCorner[axis] = inside(low - 1);
        framing.box->size[axis] = inside(high + 2) - framing.boxCorner[axis] + 1;
    }
}

// Points the framing's box at a block of memory, and returns the kernel that would fill it.
CopyBox aim(Framing& framing, void* block) {
    const VolumeView box = VolumeView::over(block, framing.box->size, framing.box->channels);
    framing.box = box;
    return {framing.source->view(), framing.boxCorner, box.size, const_cast<std::int16_t*>(box.image),
            const_cast<std::uint8_t*>(box.parts)};
}

}  // namespace

void readMappedBox(const CopyBox& copy) {
    const VolumeView& source = copy.source;
    const std::size_t stretch = source.size.rowStart(copy.size.y);
    for (int z = 0; z < copy.size.z; ++z) {
        const std::int64_t first = source.size.offset(0, copy.corner.y, copy.corner.z + z);
        for (int channel = 0; channel < source.channels; ++channel)
            requestPages(source.image + channel * source.size.voxels() + first, stretch * sizeof(std::int16_t));
        requestPages(source.parts + first, stretch);
    }

    // The system maps whole neighbourhoods of the pages that are touched, so they are given back a slab at a time.
    constexpr std::size_t slabBytes = std::size_t{1} << 20;
    const int slabRows = copy.size.y * static_cast<int>(1 + slabBytes * source.size.z / source.bytes());
    for (int row = 0; row < copy.rows(); ++row) {
        copy(row, OneLane{});
        if ((row + 1) % slabRows == 0 || row + 1 == copy.rows()) releasePages(source.image, source.bytes());
    }
}

void Prefetcher::makeRoomFor(const CachedCase& cached) {
    const std::size_t bytes = largestBox(cached.view(), patch_);
    if (cached.tier() == Tier::Disk)
        for (Slot& slot : slots_) enlarge(slot, bytes);
}

void Prefetcher::enlarge(Slot& slot, std::size_t bytes) {
    if (slot.bytes >= bytes) return;
    if (slot.uploaded) slot.uploaded->wait();
    slot = {};
    slot = {allocatePinned(device_, bytes), bytes};
    if (!slot.pinned) throw std::bad_alloc();
}

void Prefetcher::request(Framing framing) {
    Request& request = queue_.emplace_back(std::move(framing));
    const Tier tier = request.framing.source->tier();
    if (tier != Tier::Device) setBox(request.framing, patch_);
    if (tier != Tier::Disk) return;

    Slot& slot = slots_[nextSlot_++ % boxesAhead];
    enlarge(slot, request.framing.box->bytes());
    request.slot = &slot;
    request.arrival = std::async(std::launch::async,
                                 [this, copy = aim(request.framing, slot.pinned.get()), uploaded = slot.uploaded] {
                                     if (uploaded) uploaded->wait();
                                     const auto began = StageClock::Clock::now();
                                     read_(copy);
                                     return std::array{began, StageClock::Clock::now()};
                                 });
}

Framing Prefetcher::take(StageClock& clock) {
    Request request = std::move(queue_.front());
    queue_.pop_front();
    Framing& framing = request.framing;
    if (!framing.box) return std::move(framing);
    if (request.slot != nullptr) {
        clock.enter(Stage::Wait, {}, framing.caseId);
        const auto [began, ended] = request.arrival.get();
        clock.noteRead(static_cast<int>(request.slot - slots_.data()), began, ended);
        if (!device_.isCuda()) return std::move(framing);
    }

    clock.enter(Stage::Transfer, "upload boxes");
    // All that reads the box before this one has been queued by now.
    if (DeviceBuffer& last = buffers_[nextBuffer_ % buffers_.size()]; last.memory.size() > 0)
        last.unused.emplace(device_);
    DeviceBuffer& buffer = buffers_[++nextBuffer_ % buffers_.size()];
    const std::size_t bytes = framing.box->bytes();
    if (buffer.memory.size() < bytes) {
        buffer.memory = {device_, std::max<std::size_t>(bytes, largestBox(framing.source->view(), patch_))};
        buffer.unused.emplace(device_);
    }
    const CopyBox copy = aim(framing, buffer.memory.data());
    const Moment arrived = onCopyStream(device_, *buffer.unused, [&] {
        if (request.slot == nullptr) return launch(device_, copy);
        queueUpload(device_, buffer.memory.data(), request.slot->pinned.get(), bytes);
    });
    if (request.slot != nullptr) request.slot->uploaded = arrived;
    return std::move(framing);
}

}  // namespace limn::learn
