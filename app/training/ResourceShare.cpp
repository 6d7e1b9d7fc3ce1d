#include "app/training/ResourceShare.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <utility>

#include "app/Wiring.h"
#include "engine/core/platform/ClaimBoard.h"
#include "engine/core/platform/CpuMeter.h"
#include "engine/core/platform/Priority.h"
#include "engine/core/platform/Process.h"
#include "engine/core/platform/ThreadLimit.h"
#include "engine/core/training/Bottleneck.h"

namespace limn::app {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// The kernel counts CPU time in hundredths of a second, so a shorter reading would be mostly noise.
constexpr auto lookInterval = 200ms, readingInterval = 800ms;

double ownSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

Claim claimFor(const std::string& id, int threads) {
    const CpuQuota quota = cpuQuota().value_or(CpuQuota{.cores = 0});
    return {.id = id,
            .cpus = allowedCpus(),
            .wanted = threads,
            .running = threads,
            .background = threadNiceness() >= lowestPriority,
            .cgroup = quota.cgroup,
            .quota = quota.cores};
}

/// Where the driver's cards cannot be matched with CUDA's by number, a name that only one has will do.
std::optional<GpuSample> sampleOf(const learn::Device& device, const std::vector<GpuSample>& gpus) {
    auto found = std::ranges::find(gpus, device.cudaIndex, &GpuSample::cudaIndex);
    if (found == gpus.end() && std::ranges::count(gpus, device.name, &GpuSample::name) == 1)
        found = std::ranges::find(gpus, device.name, &GpuSample::name);
    return found != gpus.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace

struct ResourceShare::State {
    State(const ComputeOptions& options, bool keepsThreads)
        : repeatable(keepsThreads), claim(claimFor(board.id(), options.threads.value_or(cores))) {
        std::optional<GpuSample> freest;
        const std::vector<GpuSample> gpus = leavesGpuOpen(options) ? nvml.emplace().sample() : std::vector<GpuSample>();
        board.exclusively([&] {
            freest = freestGpu(gpus, board.others());
            if (freest) claim.gpu = freest->uuid;
            board.post(claim);
        });
        device = chooseDevice(options, freest ? freest->cudaIndex : std::nullopt);
        readGpu();
        claim.gpu = circumstances.gpu ? circumstances.gpu->uuid : "";
        circumstances.threadsWanted = device.threads;
        board.post(claim);
        look();
    }

    void readGpu() {
        if (!device.isCuda()) return;
        if (!nvml) nvml.emplace();
        circumstances.gpu = sampleOf(device, nvml->sample({.ids = {processId()}})).value_or(GpuSample{});
    }

    // What the other runs do not account for is other programs' use. Those of low priority give way by themselves.
    void readCpu() {
        const CpuUse use = recent.take(ownSeconds()).value_or(CpuUse{});
        busy = use.others;
        const double foreign = (threadNiceness() > 0 ? use.others : use.pressing) - mostRivalThreads;
        taken = static_cast<int>(std::max(0L, std::lround(foreign)));
        mostRivalThreads = 0;
    }

    void look() {
        const std::vector<Claim> others = board.others();
        int rivalThreads = 0;
        rivals = circumstances.otherRunsOnGpu = 0;
        for (const Claim& other : others) {
            if (other.wanted > 0 && !other.gpu.empty() && other.gpu == claim.gpu) ++circumstances.otherRunsOnGpu;
            if (!claim.competesWith(other) || (other.background && !claim.background)) continue;
            ++rivals;
            rivalThreads += other.running;
        }
        mostRivalThreads = std::max(mostRivalThreads, rivalThreads);

        const int threads = repeatable ? device.threads : shareOfCores(claim, others, taken);
        setThreadLimit({threads, threads + std::max<double>(rivalThreads, busy) > cores + 0.25});
        if (std::exchange(claim.running, threads) != threads) board.post(claim);
    }

    const bool repeatable;
    const int cores = usableCores();
    ClaimBoard board;
    Claim claim;
    std::optional<Nvml> nvml;
    learn::Device device;
    Circumstances circumstances;

    CpuMeter recent{"/", ownSeconds()};
    Clock::time_point looked = Clock::now(), read = looked;
    double busy = 0;  ///< Cores, by any other process.
    int taken = 0;    ///< Whole cores, by programs that are to be left them.
    int rivals = 0, mostRivalThreads = 0;

    CpuMeter epoch{"/", ownSeconds()};
    double steps = 0, threadSum = 0, rivalSum = 0;
};

ResourceShare::ResourceShare(const ComputeOptions& options, bool repeatable)
    : state_(std::make_unique<State>(options, repeatable)) {}

ResourceShare::~ResourceShare() { setThreadLimit({}); }

const learn::Device& ResourceShare::device() const { return state_->device; }

void ResourceShare::adjust() {
    State& state = *state_;
    ++state.steps;
    state.threadSum += state.claim.running;
    state.rivalSum += state.rivals;

    const Clock::time_point now = Clock::now();
    if (now < state.looked + lookInterval) return;
    state.looked = now;
    if (now >= state.read + readingInterval) {
        state.read = now;
        state.readCpu();
        state.readGpu();
    }
    state.look();
}

void ResourceShare::setPaused(bool paused) {
    State& state = *state_;
    state.claim.wanted = paused ? 0 : state.device.threads;
    state.board.post(state.claim);
    if (paused) return;
    // What others did meanwhile cost this run nothing.
    state.recent = state.epoch = CpuMeter("/", ownSeconds());
    state.read = Clock::now();
    state.look();
}

void ResourceShare::explain(EpochReport& report, int ranks) {
    State& state = *state_;
    const auto mean = [&](double sum, int otherwise) {
        return state.steps > 0 ? static_cast<int>(std::lround(sum / state.steps)) : otherwise;
    };
    if (const auto use = state.epoch.take(ownSeconds())) {
        const int threads = mean(state.threadSum, state.claim.running);
        const double ofOwnRanks = std::min<double>(use->others, (ranks - 1) * threads);
        report.cpu = {state.cores, std::min(ranks * threads, std::max(threads, state.cores)), use->own + ofOwnRanks,
                      use->others - ofOwnRanks, std::max(0, mean(state.rivalSum, state.rivals) - (ranks - 1))};
    }
    state.circumstances.threadsWanted = ranks * state.device.threads;
    report.verdict = verdictOn(report, state.circumstances);
    state.steps = state.threadSum = state.rivalSum = 0;
}

}  // namespace limn::app
