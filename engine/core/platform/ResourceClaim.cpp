#include "engine/core/platform/ResourceClaim.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace limn {
namespace {

/// Gives the cores out one at a time, in turn. Each claim takes first those that the fewest others could use.
class CoreAllocator {
public:
    explicit CoreAllocator(const std::vector<ResourceClaim>& claims) {
        for (const ResourceClaim& claim : claims)
            for (const int cpu : claim.cpus) free_[cpu] += claim.wanted > 0 ? 1 : 0;
    }

    bool giveCore(const ResourceClaim& claim) {
        if (claim.quota > 0 && inCgroup_[claim.cgroup] >= claim.quota) return false;
        auto best = free_.end();
        for (const int cpu : claim.cpus)
            if (const auto found = free_.find(cpu);
                found != free_.end() && (best == free_.end() || found->second < best->second))
                best = found;
        if (best == free_.end()) return false;
        free_.erase(best);
        ++inCgroup_[claim.cgroup];
        return true;
    }

private:
    std::map<int, int> free_;  ///< With the number of claims to each.
    std::map<std::string, int> inCgroup_;
};

int coresOf(const ResourceClaim& claim) {
    const auto cpus = static_cast<int>(claim.cpus.size());
    return claim.quota > 0 ? std::min(cpus, claim.quota) : cpus;
}

}  // namespace

bool ResourceClaim::competesWith(const ResourceClaim& other) const {
    if (other.wanted == 0) return false;
    if (quota > 0 && cgroup == other.cgroup) return true;
    // Under quotas of their own, both may have all that they are allowed.
    std::set<int> both(cpus.begin(), cpus.end());
    both.insert(other.cpus.begin(), other.cpus.end());
    return std::ssize(both) < coresOf(*this) + coresOf(other);
}

int shareOfCores(const ResourceClaim& own, const std::vector<ResourceClaim>& others, int taken) {
    std::vector<ResourceClaim> claims = others;
    claims.push_back(own);
    std::ranges::sort(claims, {}, [](const ResourceClaim& claim) { return std::pair(claim.cpus.size(), claim.id); });

    CoreAllocator allocator(claims);
    for (int core = 0; core < std::min(taken, coresOf(own) / 2); ++core) allocator.giveCore(own);
    std::map<std::string, int> shares;
    for (const bool background : {false, true})
        for (bool given = true; std::exchange(given, false);)
            for (const ResourceClaim& claim : claims)
                if (claim.background == background && shares[claim.id] < claim.wanted && allocator.giveCore(claim)) {
                    ++shares[claim.id];
                    given = true;
                }
    return std::max(1, shares[own.id]);
}

std::optional<GpuSample> freestGpu(const std::vector<GpuSample>& gpus, const std::vector<ResourceClaim>& others) {
    const auto load = [&](const GpuSample& gpu) {
        const auto runs = gpu.uuid.empty() ? 0 : std::ranges::count(others, gpu.uuid, &ResourceClaim::gpu);
        const double freeBytes = static_cast<double>(gpu.memoryTotalBytes.value_or(0)) -
                                 static_cast<double>(gpu.memoryUsedBytes.value_or(0));
        return std::tuple(runs, gpu.utilisation.value_or(0) >= 0.3, -std::lround(freeBytes / 1e9), gpu.cudaIndex);
    };
    std::optional<GpuSample> best;
    for (const GpuSample& gpu : gpus)
        if (gpu.cudaIndex && !gpu.lost && (!best || load(gpu) < load(*best))) best = gpu;
    return best;
}

}  // namespace limn
