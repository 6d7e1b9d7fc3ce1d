#include "engine/core/training/Bottleneck.h"

#include <algorithm>
#include <format>
#include <vector>

namespace limn {
namespace {

struct Cause {
    double cost = 0;  ///< As a share of the epoch.
    std::string sentence{};
};

std::string counted(std::size_t count, std::string_view noun) {
    return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string otherRuns(int count) {
    return count == 1 ? "Another Limn run is" : std::format("{} other Limn runs are", count);
}

double secondsOf(const EpochReport& epoch, std::string_view name) {
    const auto work = std::ranges::find(epoch.work, name, &Work::name);
    return work != epoch.work.end() ? work->seconds : 0;
}

std::string mostlyOn(const EpochReport& epoch, Stage stage) {
    const Work* slowest = nullptr;
    for (const Work& work : epoch.work)
        if (work.stage == stage && (slowest == nullptr || work.seconds > slowest->seconds)) slowest = &work;
    return slowest != nullptr ? std::format(", where \"{}\" took longest", slowest->name) : "";
}

std::string cacheHolds(const CacheUse& cache, std::size_t held) {
    return std::format("holds {} of {}", held,
                       counted(cache.device.cases + cache.pinned.cases + cache.disk.cases, "case"));
}

// What has been measured as time. Each counts from a share that a healthy training stays below.
std::vector<Cause> slowStages(const EpochReport& epoch, bool onGpu) {
    std::vector<Cause> causes;
    const auto add = [&](double seconds, double least, const std::string& rest) {
        if (const double share = seconds / epoch.seconds; share >= least)
            causes.push_back({share, std::format("{:.0f}% of this epoch was spent {}.", 100 * share, rest)});
    };
    const CacheUse& cache = epoch.cache;
    // Beside a GPU that is still busy, such work can take longer than the wait for it.
    const double wait = epoch.secondsIn(Stage::Wait), reading = std::min(wait, secondsOf(epoch, Work::readingCases));
    const double scenes = std::min(wait - reading, secondsOf(epoch, Work::makingScenes));
    add(reading, 0.2, "reading cases; each is read only once, so later epochs will be quicker");
    add(scenes, 0.3, "generating scenes on the CPU; more cores would shorten that");
    if (cache.disk.cases > 0)
        add(wait - reading - scenes, 0.1,
            "waiting for the disk: the cache " + cacheHolds(cache, cache.device.cases + cache.pinned.cases) +
                "; more free memory or a faster disk would shorten that (--cache-memory, --cache-rate, --cache-dir)");
    else
        add(wait - reading - scenes, 0.2,
            "waiting between steps; closing other programs may shorten that (--trace shows when)");

    add(epoch.secondsIn(Stage::Transfer), 0.2,
        onGpu && cache.pinned.cases + cache.disk.cases > 0
            ? "copying patches to the GPU, which " + cacheHolds(cache, cache.device.cases) +
                  "; more free memory on it would shorten that (--cache-memory, --cache-rate)"
            : "copying cases into the cache; each is copied only once, so later epochs will be quicker");
    const std::string faster = onGpu ? "; a faster GPU would shorten that (--trace shows each step)"
                                     : "; more cores or a GPU would shorten that";
    add(epoch.secondsIn(Stage::Augment), 0.3, "on augmentation" + mostlyOn(epoch, Stage::Augment) + faster);
    add(epoch.secondsIn(Stage::Clicks), 0.3, "simulating clicks" + mostlyOn(epoch, Stage::Clicks) + faster);
    add(epoch.secondsIn(Stage::Sync), 0.3,
        "waiting for other ranks; look for one that is slower than the rest, or try larger batches (--batch-size)");
    add(epoch.secondsIn(Stage::Validate), 0.3,
        "on validation; fewer held-out cases would shorten that (--validation, or less --overlap)");
    add(epoch.secondsIn(Stage::Save), 0.2, "saving the model; a faster disk for it would shorten that");
    return causes;
}

// The cost of sharing can only be estimated, so it never outweighs a stage that took most of the epoch.
constexpr double mostEstimated = 0.5;

std::optional<Cause> sharedCores(const CpuLoad& cpu, const Circumstances& circumstances) {
    // A GPU is kept fed by one thread, with another to read for it.
    const double needed = std::min({circumstances.threadsWanted, cpu.cores, circumstances.gpu ? 2 : cpu.cores});
    const double left = std::min<double>(cpu.cores - cpu.others, cpu.otherRuns > 0 ? cpu.threads : cpu.cores);
    const double cost = std::min(1 - left / needed, mostEstimated);
    if (cost < 0.25) return std::nullopt;
    const std::string cores = counted(cpu.cores, "core");
    if (cpu.otherRuns > 0)
        return Cause{cost,
                     std::format("{} sharing your {}, and this one had {:.1f}; it takes them back when the other{}.",
                                 otherRuns(cpu.otherRuns), cores, cpu.own,
                                 cpu.otherRuns == 1 ? " ends or is paused" : "s end or are paused")};
    return Cause{cost,
                 std::format("Other work is using {:.1f} of your {}; training is faster once that rests or is closed.",
                             cpu.others, cores)};
}

std::optional<Cause> troubledGpu(const GpuSample& gpu, int runs) {
    if (runs > 0)
        return Cause{mostEstimated,
                     otherRuns(runs) + " using the same GPU; pause one of them (--device chooses another GPU)."};
    const std::string throttling = gpu.throttling.value_or("");
    if (!throttling.empty() && throttling != powerLimitThrottling)
        return Cause{0.25, "The GPU is throttled (" + throttling + "); check its cooling and its power."};
    if (!gpu.memoryUsedBytes || !gpu.memoryTotalBytes || !gpu.ownMemoryBytes) return std::nullopt;
    const double others = static_cast<double>(*gpu.memoryUsedBytes) - static_cast<double>(*gpu.ownMemoryBytes);
    const auto total = static_cast<double>(*gpu.memoryTotalBytes);
    if (others < std::max(2e9, total / 4)) return std::nullopt;
    return Cause{0.1, std::format("Other programs hold {:.1f} of the GPU's {:.1f} GB, and may be slowing it; close "
                                  "them (--device chooses another GPU).",
                                  others / 1e9, total / 1e9)};
}

std::string healthy(const EpochReport& epoch, const std::optional<GpuSample>& gpu) {
    const double network =
        epoch.secondsIn(Stage::Forward) + epoch.secondsIn(Stage::Backward) + epoch.secondsIn(Stage::Optimizer);
    // Any card that is worked hard reaches that limit, so it is no fault.
    const bool capped = gpu && gpu->throttling == powerLimitThrottling;
    return std::format("Nothing held this epoch up: {:.0f}% of it went to the network itself{}.",
                       100 * network / epoch.seconds, capped ? ", with the GPU at its power limit" : "");
}

}  // namespace

std::string describeBottleneck(const EpochReport& epoch, const Circumstances& circumstances) {
    if (epoch.seconds <= 0) return {};
    std::vector<Cause> causes = slowStages(epoch, circumstances.gpu.has_value());
    for (const auto& cause :
         {epoch.cpu ? sharedCores(*epoch.cpu, circumstances) : std::nullopt,
          circumstances.gpu ? troubledGpu(*circumstances.gpu, circumstances.otherRunsOnGpu) : std::nullopt})
        if (cause) causes.push_back(*cause);
    return causes.empty() ? healthy(epoch, circumstances.gpu) : std::ranges::max(causes, {}, &Cause::cost).sentence;
}

}  // namespace limn
