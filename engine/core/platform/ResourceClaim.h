#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/core/platform/Nvml.h"

// How trainings divide a machine. Each works out the same division from the same claims, so none is in charge.
namespace limn {

/// What a training asks of the machine.
struct ResourceClaim {
    std::string id{};
    std::vector<int> cpus{};  ///< Its affinity mask, in order.
    int wanted = 0;           ///< Threads. None while it is paused or suspended.
    int running = 0;          ///< The threads that it has now.
    bool background = false;  ///< It gets only the cores that the others leave.
    std::string cgroup{};     ///< The one whose quota limits it, if any.
    int quota = 0;            ///< In cores, for all the claims of that cgroup.
    std::string gpu{};        ///< A UUID, if it has one.

    /// Whether the other is at work, on cores that this one could use.
    [[nodiscard]] bool competesWith(const ResourceClaim& other) const;
};

/// The threads due to `own`: at least one. Other programs are left the `taken` cores that they keep busy, but never
/// more than half, or a greedy one would push the trainings out.
[[nodiscard]] int shareOfCores(const ResourceClaim& own, const std::vector<ResourceClaim>& others, int taken = 0);

/// Of those that CUDA can use: the one with the fewest trainings, then an idle one, then that with most memory free.
[[nodiscard]] std::optional<GpuSample> freestGpu(const std::vector<GpuSample>& gpus,
                                                 const std::vector<ResourceClaim>& others);

}  // namespace limn
