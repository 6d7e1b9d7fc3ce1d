#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

/// The processes of one training, a device each. All of them must make the same calls in the same order.
/// This class itself is a group of one.
class ProcessGroup {
public:
    virtual ~ProcessGroup() = default;

    [[nodiscard]] virtual int rank() const { return 0; }
    [[nodiscard]] virtual int size() const { return 1; }
    [[nodiscard]] bool leads() const { return rank() == 0; }

    /// Starts to add up, in place, values in the ranks' devices.
    virtual void startSum(float* /*values*/, std::int64_t /*count*/) {}
    /// On CUDA it is the stream that waits for them, and not the host.
    virtual void finishSums() {}
    /// Gives every rank the first one's values, likewise.
    virtual void spread(float* /*values*/, std::int64_t /*count*/) {}

    // On the host.
    [[nodiscard]] virtual std::vector<double> sum(std::vector<double> values) { return values; }
    /// In the order of the ranks.
    [[nodiscard]] virtual std::vector<std::string> gather(const std::string& own) { return {own}; }

    /// Tells the others why this rank cannot go on. Any thread may call it.
    virtual void abandon(const std::string& /*cause*/) {}
    /// Says that a rank's process has ended, and how, which is sooner than the others would notice.
    virtual void noteEnd(int /*rank*/, const std::string& /*how*/) {}
    /// The last call. After it, a rank may end without alarming the others.
    virtual void leave() {}
};

/// Where ranks meet, as torchrun describes it.
struct Membership {
    int rank = 0, size = 1;
    int localRank = 0, localSize = 1;  ///< On this machine.
    std::string host = "127.0.0.1";    ///< Of the store.
    int port = 0;                      ///< With none, the store takes a free one on loopback.
    bool launcherHostsStore = false;   ///< Otherwise rank 0 does.
    std::string attempt{};             ///< Keeps a restarted training's keys apart from those of the last.
    std::chrono::milliseconds patience = std::chrono::seconds(10);  ///< With a rank that is silent.
};

struct GroupEvents {
    /// With the store's port, once other ranks can join. Only on a rank that hosts it.
    std::function<void(ProcessGroup&, int)> listening{};
    /// A sentence that names the rank at fault. It may come from any thread, and must end the process: a call that
    /// waits for a dead rank cannot be interrupted.
    std::function<void(const std::string&)> lost{};
};

/// Waits for all the ranks. Gradients go over NCCL between GPUs and over Gloo between CPUs; all else over Gloo.
[[nodiscard]] std::shared_ptr<ProcessGroup> joinRanks(const Membership& membership, const Device& device,
                                                      const GroupEvents& events);
/// Likewise, but even a rank that is alone goes through those libraries.
[[nodiscard]] std::shared_ptr<ProcessGroup> joinProcessGroup(const Membership& membership, const Device& device,
                                                             const GroupEvents& events);

}  // namespace limn::learn
