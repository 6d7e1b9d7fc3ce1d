#include "engine/learn/training/ResourceShare.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <utility>

#include "engine/core/platform/CpuBudget.h"
#include "engine/core/platform/Process.h"

namespace limn::learn {
namespace {

// The kernel counts CPU time in hundredths of a second, so a shorter reading would be mostly noise.
constexpr std::chrono::milliseconds divisionInterval(200), readingInterval(800);

double ownSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

ResourceClaim claimFor(const std::string& id, int threads) {
    const CpuQuota quota = cpuQuota().value_or(CpuQuota{.cores = 0});
    return {.id = id,
            .cpus = allowedCpus(),
            .wanted = threads,
            .running = threads,
            .background = threadNiceness() >= lowestPriority,
            .cgroup = quota.cgroup,
            .quota = quota.cores};
}

}  // namespace

ResourceShare::ResourceShare(const Request& request)
    : repeatable_(request.repeatable),
      claim_(claimFor(registry_.id(), request.threads)),
      recentUse_("/", ownSeconds()),
      epochUse_(recentUse_),
      nextReading_(std::chrono::steady_clock::now() + readingInterval) {
    std::optional<GpuSample> freest;
    const std::vector<GpuSample> gpus = request.anyGpu ? nvml_.emplace().sample() : std::vector<GpuSample>();
    registry_.exclusively([&] {
        freest = freestGpu(gpus, registry_.others());
        if (freest) claim_.gpu = freest->uuid;
        registry_.post(claim_);
    });
    device_ = request.chooseDevice(freest ? freest->cudaIndex : std::nullopt);
    readGpu();
    claim_.gpu = circumstances_.gpu ? circumstances_.gpu->uuid : "";
    registry_.post(claim_);
    divideCores();
}

ResourceShare::~ResourceShare() { setThreadLimit({}); }

// Where the driver's cards cannot be matched with CUDA's by number, a name that only one has will do.
void ResourceShare::readGpu() {
    if (!device_.isCuda()) return;
    if (!nvml_) nvml_.emplace();
    const std::vector<GpuSample> gpus = nvml_->sample({.ids = {processId()}});
    auto own = std::ranges::find(gpus, device_.cudaIndex, &GpuSample::cudaIndex);
    if (own == gpus.end() && std::ranges::count(gpus, device_.name, &GpuSample::name) == 1)
        own = std::ranges::find(gpus, device_.name, &GpuSample::name);
    circumstances_.gpu = own != gpus.end() ? *own : GpuSample{};
}

// What the other runs do not account for is other programs' use. Those of low priority give way by themselves.
void ResourceShare::readCpu() {
    const CpuUse use = recentUse_.take(ownSeconds()).value_or(CpuUse{});
    busyCores_ = use.others;
    const double foreign = (threadNiceness() > 0 ? use.others : use.pressing) - std::exchange(mostOtherThreads_, 0);
    takenCores_ = static_cast<int>(std::max(0L, std::lround(foreign)));
}

void ResourceShare::divideCores() {
    nextDivision_ = std::chrono::steady_clock::now() + divisionInterval;
    const std::vector<ResourceClaim> others = registry_.others();
    int otherThreads = 0;
    otherRuns_ = circumstances_.otherRunsOnGpu = 0;
    for (const ResourceClaim& other : others) {
        if (other.wanted > 0 && !other.gpu.empty() && other.gpu == claim_.gpu) ++circumstances_.otherRunsOnGpu;
        if (!claim_.competesWith(other) || (other.background && !claim_.background)) continue;
        ++otherRuns_;
        otherThreads += other.running;
    }
    mostOtherThreads_ = std::max(mostOtherThreads_, otherThreads);

    const int threads = repeatable_ ? device_.threads : shareOfCores(claim_, others, takenCores_);
    setThreadLimit({threads, threads + std::max<double>(otherThreads, busyCores_) > cores_ + 0.25});
    if (std::exchange(claim_.running, threads) != threads) registry_.post(claim_);
}

void ResourceShare::adjust() {
    ++steps_;
    threadSum_ += claim_.running;
    otherRunSum_ += otherRuns_;

    const auto now = std::chrono::steady_clock::now();
    if (now < nextDivision_) return;
    if (now >= nextReading_) {
        nextReading_ = now + readingInterval;
        readCpu();
        readGpu();
    }
    divideCores();
}

void ResourceShare::setPaused(bool paused) {
    claim_.wanted = paused ? 0 : device_.threads;
    registry_.post(claim_);
    if (paused) return;
    // What others did meanwhile cost this run nothing.
    recentUse_ = epochUse_ = CpuMeter("/", ownSeconds());
    nextReading_ = std::chrono::steady_clock::now() + readingInterval;
    divideCores();
}

void ResourceShare::explain(EpochReport& report, int ranks) {
    const auto mean = [&](double sum, int otherwise) {
        return steps_ > 0 ? static_cast<int>(std::lround(sum / steps_)) : otherwise;
    };
    if (const auto use = epochUse_.take(ownSeconds())) {
        const int threads = mean(threadSum_, claim_.running);
        const double ofOwnRanks = std::min<double>(use->others, (ranks - 1) * threads);
        report.cpu = {cores_, std::min(ranks * threads, std::max(threads, cores_)), use->own + ofOwnRanks,
                      use->others - ofOwnRanks, std::max(0, mean(otherRunSum_, otherRuns_) - (ranks - 1))};
    }
    circumstances_.threadsWanted = ranks * device_.threads;
    report.bottleneck = describeBottleneck(report, circumstances_);
    steps_ = threadSum_ = otherRunSum_ = 0;
}

}  // namespace limn::learn
