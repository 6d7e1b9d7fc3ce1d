#pragma once

#include <set>
#include <vector>

#include "engine/learn/runtime/device/Device.h"
#include "engine/learn/runtime/device/Gpu.h"

namespace limn::learn {

/// While it lives it is cuda:0. Limn then takes the GPU's branches, but computes on the CPU and in main memory.
/// It refuses a copy that CUDA would refuse or make wait. Its times say nothing of a card.
class StandInGpu final : public Gpu {
public:
    struct Counts {
        std::int64_t launches = 0;  ///< Limn's kernels, and LibTorch's operators that compute.
        std::int64_t waits = 0;     ///< Of the host for the device.
        std::int64_t uploadedBytes = 0, downloadedBytes = 0;
        std::int64_t copyStreamLaunches = 0, copyStreamBytes = 0;
        std::set<std::vector<std::int64_t>> convolutions{};  ///< Each would need a plan of cuDNN's.
    };
    enum class Fault : std::uint8_t { LostContext, NoEngine, NoRoomForEngine };

    explicit StandInGpu(std::uint64_t memoryBytes = 8'000'000'000, Precision precision = Precision::Float32);
    ~StandInGpu() override;

    [[nodiscard]] Device device() const { return {0, 1, name()}; }
    /// Since the last call.
    Counts takeCounts();
    /// As if another program took or gave back all but this much of what is free.
    void leaveFree(std::uint64_t bytes);
    /// Strikes after this many more of Limn's kernels. Only a lost context lasts.
    void inject(Fault fault, std::int64_t afterLaunches = 0);

    [[nodiscard]] std::string name() const override { return "Stand-in GPU"; }
    [[nodiscard]] bool isReal() const override { return false; }
    [[nodiscard]] Precision precision() const override { return precision_; }
    void makeCurrent() override;
    void leave() override;
    [[nodiscard]] bool isLost() override;
    [[nodiscard]] std::uint64_t freeBytes() override;
    [[nodiscard]] std::uint64_t peakBytesOf(const std::function<void()>& work) override;
    [[nodiscard]] std::int64_t refusals() override;
    [[nodiscard]] std::shared_ptr<void> allocatePinned(std::size_t count) override;
    [[nodiscard]] void* streamForLaunch() override;
    [[nodiscard]] std::shared_ptr<Event> record() override;
    void queueUpload(void* to, const void* pinned, std::size_t count) override;
    void download(void* to, const void* from, std::size_t count) override;
    void onCopyStream(const Event& after, const std::function<void()>& work) override;

private:
    Precision precision_;
    std::uint64_t observer_;
};

}  // namespace limn::learn
