#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <vector>

// What this process may use, which in a container or a batch job is far less than the machine has.
// `root` is where /proc and /sys are found.
namespace limn {

/// The system's numbers for the cores in the affinity mask. At least one.
[[nodiscard]] std::vector<int> allowedCpus();

/// The tightest limit on the CPU time of this process and of the others in its cgroup.
struct CpuQuota {
    int cores = 1;  ///< Rounded up.
    std::filesystem::path cgroup{};

    /// By all its processes so far.
    [[nodiscard]] std::optional<double> usedSeconds() const;
};
[[nodiscard]] std::optional<CpuQuota> cpuQuota(const std::filesystem::path& root = "/");

/// The cores in the affinity mask, or the cgroup's quota rounded up if that is fewer. At least 1.
[[nodiscard]] int usableCores(const std::filesystem::path& root = "/");

struct MemoryBudget {
    std::uint64_t totalBytes = 0;      ///< The machine's memory, or the cgroup's limit if that is less.
    std::uint64_t availableBytes = 0;  ///< What can still be had without swapping.

    [[nodiscard]] std::uint64_t usedBytes() const { return totalBytes - availableBytes; }
};
/// Nothing if the kernel does not say.
[[nodiscard]] std::optional<MemoryBudget> usableMemory(const std::filesystem::path& root = "/");

/// Holds the whole process below its thread budget while it shares its cores. Work that has begun is not affected.
struct ThreadLimit {
    int threads = std::numeric_limits<int>::max();
    /// There are more threads than cores, so one that spins while it waits keeps from running the one it waits for.
    bool crowded = false;

    bool operator==(const ThreadLimit&) const = default;
};

namespace detail {
inline std::atomic<int> mostThreads = ThreadLimit{}.threads;
inline std::atomic<bool> crowded = false;
}  // namespace detail

inline void setThreadLimit(const ThreadLimit& limit) {
    detail::mostThreads = limit.threads;
    detail::crowded = limit.crowded;
}
[[nodiscard]] inline int threadsAllowed(int wanted) { return std::min(wanted, detail::mostThreads.load()); }
[[nodiscard]] inline bool coresAreCrowded() { return detail::crowded; }

}  // namespace limn
