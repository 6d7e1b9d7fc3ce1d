#pragma once

#include <deque>
#include <functional>
#include <future>

#include "engine/learn/training/augmentation/PatchSource.h"
#include "engine/learn/training/cache/CaseCache.h"

namespace limn::learn {

/// Copies a box out of a mapped file, and leaves little of the file resident at any time.
void readMappedBox(const CopyBox& copy);

/// A queue of framings. For a case that is not on the device, it brings there just the box that the patch will touch;
/// boxes on the disk are read by other threads while their framings wait their turn.
class Prefetcher {
public:
    Prefetcher(Device device, Size3 patch, std::function<void(const CopyBox&)> read = readMappedBox)
        : device_(std::move(device)),
          patch_(patch),
          read_(std::move(read)),
          buffers_(device_.isCuda() ? boxesAhead : 1) {}

    /// For each case that may be requested, while the queue is empty. Getting memory later would wait for a GPU.
    void makeRoomFor(const CachedCase& cached);

    [[nodiscard]] std::size_t size() const { return queue_.size(); }
    [[nodiscard]] bool full() const { return queue_.size() >= boxesAhead; }
    /// The framing's case must stay until it has been taken or cleared. Ends the use of the box that was taken last.
    void request(Framing framing);
    /// The oldest. Any time that its box still needs goes to the Wait stage.
    [[nodiscard]] Framing take(StageClock& clock);
    void clear() { queue_.clear(); }

private:
    struct Slot {
        std::shared_ptr<void> pinned{};
        std::size_t bytes = 0;
        std::optional<Moment> uploaded{};
    };
    /// Where a box arrives. A GPU has several, so that the next boxes arrive while it computes.
    struct DeviceBuffer {
        DeviceArray<std::byte> memory{};
        std::optional<Moment> unused{};
    };
    struct Request {
        Framing framing;
        Slot* slot = nullptr;
        std::future<std::array<StageClock::Clock::time_point, 2>> arrival{};  ///< When its reading began and ended.
    };

    void enlarge(Slot& slot, std::size_t bytes);

    Device device_;
    Size3 patch_;
    std::function<void(const CopyBox&)> read_;
    std::array<Slot, boxesAhead> slots_{};
    std::vector<DeviceBuffer> buffers_;
    std::size_t nextSlot_ = 0, nextBuffer_ = 0;
    std::deque<Request> queue_;  ///< Last, because its destruction waits for the threads.
};

}  // namespace limn::learn
