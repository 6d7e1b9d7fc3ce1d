#pragma once

#include "engine/core/platform/ClaimRegistry.h"
#include "engine/core/platform/CpuMeter.h"
#include "engine/core/training/Bottleneck.h"
#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

/// A training's part of a machine that other runs and other programs also use.
class ResourceShare {
public:
    struct Request {
        int threads = 1;
        bool anyGpu = false;      ///< The freest is then preferred.
        bool repeatable = false;  ///< It keeps its number of threads, on which its weights depend.
        std::function<Device(std::optional<int> preferredGpu)> chooseDevice;
    };

    explicit ResourceShare(const Request& request);
    ~ResourceShare();

    [[nodiscard]] const Device& device() const { return device_; }
    /// Between steps: gives up cores to a run that has started, or takes back those of one that has ended.
    void adjust();
    /// While a run is paused, the others may have its cores.
    void setPaused(bool paused);
    /// After each epoch: adds who used the CPU since the last one, and the bottleneck. The run's ranks on this machine
    /// count as one.
    void explain(EpochReport& report, int ranks = 1);

private:
    void readGpu();
    void readCpu();
    void divideCores();

    const bool repeatable_;
    const int cores_ = usableCores();
    ClaimRegistry registry_;
    ResourceClaim claim_;
    std::optional<Nvml> nvml_;
    Device device_;
    Circumstances circumstances_;

    CpuMeter recentUse_, epochUse_;
    std::chrono::steady_clock::time_point nextDivision_, nextReading_;
    double busyCores_ = 0;  ///< By any other process.
    int takenCores_ = 0;    ///< By programs that are to be left them.
    int otherRuns_ = 0, mostOtherThreads_ = 0;
    double steps_ = 0, threadSum_ = 0, otherRunSum_ = 0;  ///< In this epoch.
};

}  // namespace limn::learn
