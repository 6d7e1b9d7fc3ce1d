#include "engine/learn/training/MemoryPlan.h"

#include <format>
#include <limits>

#include "engine/learn/runtime/device/Memory.h"
#include "engine/learn/runtime/inference/Predictor.h"
#include "engine/learn/training/patches/CasePatches.h"
#include "engine/learn/training/step/Learner.h"

namespace limn::learn {
namespace {

bool shrink(Plan& plan, int& batch) {
    const int axis = std::ranges::max({0, 1, 2}, {}, [&](int along) { return plan.patch[along]; });
    const int unit = std::max(8, plan.architecture.granule()[axis]);
    if (batch > 1)
        batch /= 2;
    else if (plan.patch[axis] > 2 * unit && !plan.resized)
        plan.patch[axis] = (plan.patch[axis] / 2 + unit - 1) / unit * unit;
    else
        return false;
    return true;
}

}  // namespace

StepCost measureStep(const Model& model, const Recipe& recipe, const Device& device, int timedSteps) {
    const Size3 size{8, 8, 8};
    CasePatches blank(model, device);
    blank.add({}, {device, size, std::vector<std::int16_t>(model.info.imageChannels * size.voxels()),
                   std::vector<std::uint8_t>(size.voxels())});
    StepCost cost;
    const auto trial = [&](int timed) {
        StageClock clock(device);
        Learner learner(model, recipe, device, 0);
        learner.step(blank, 0, clock);
        for (int step = 0; step < timed; ++step) {
            const Moment began(device);
            learner.step(blank, 0, clock);
            const double seconds = Moment(device).secondsSince(began);
            cost.seconds = step == 0 ? seconds : std::min(cost.seconds, seconds);
        }
    };
    // On its first pass cuDNN tries out algorithms, with all the memory that it can get.
    if (device.isCuda()) trial(0);
    // In a long run a few dozen patches wait for their next click, each with its truth and its mask.
    const std::uint64_t waiting = model.plan.architecture.prompts->showsMask ? 32 : 0;
    cost.bytes = peakBytesOf(device, [&] { trial(timedSteps); }) +
                 waiting * model.plan.patch.voxels() * (sizeof(float) * model.info.imageChannels + 2);
    return cost;
}

std::uint64_t roomForCases(const Device& device, std::uint64_t freeBytes, std::uint64_t stepBytes) {
    // Clicks are answered by another process, which has its own CUDA context and runs a forward pass.
    constexpr std::uint64_t otherProcess = 750'000'000;
    const std::uint64_t clicks = std::min(otherProcess, freeBytes / 4) + stepBytes / 4;
    const std::uint64_t taken = stepBytes + stepBytes / 4 + clicks, spare = freeBytes - std::min(freeBytes, taken);
    // Main memory also holds the scan that is being read, the pages of spilled cases, and the user's other programs.
    return device.isCuda() ? spare - spare / 10 : spare / 2;
}

std::uint64_t fitStep(const TrainingJob& job, Model& model, Recipe& recipe) {
    const Size3& patch = model.plan.patch;
    for (int times = 1; times < job.memoryRetries; ++times) shrink(model.plan, recipe.batch);
    if (recipe.generator != nullptr || (!job.device.isCuda() && (job.cache.rate || job.cache.deviceBytes))) return 0;

    // On the CPU a trial of a network that is not sized to it may take a minute, and a count of its features is near
    // enough.
    const bool estimates = !job.device.isCuda() && !model.plan.architecture.network->sizedToDevice();
    const auto estimate = [&] {
        return recipe.batch * static_cast<std::uint64_t>(3 * bytesForWindow(model.plan.architecture, patch));
    };
    if (estimates && model.plan.pipeline.empty()) return estimate();

    std::uint64_t bytes = 0;
    bool shrunk = false;
    // A trial that only just fits leaves no room for the patches that will wait, or for the rarer augmentations.
    const auto fits = [&] {
        if (estimates) return (bytes = estimate()) <= freeBytes(job.device);
        // The system would end a process that takes more main memory than there is.
        if (!job.device.isCuda() &&
            recipe.batch * bytesForWindow(model.plan.architecture, patch) > static_cast<double>(freeBytes(job.device)))
            return false;
        return fitsInMemory([&] { bytes = measureStep(model, recipe, job.device).bytes; }) &&
               (!job.device.isCuda() || bytes + bytes / 4 <= freeBytes(job.device));
    };
    while (!fits()) {
        shrunk = shrink(model.plan, recipe.batch);
        if (!shrunk) throw OutOfMemory(job.device.name + " has no room for a training step. Free some of its memory.");
    }
    if (shrunk)
        job.warn(std::format("Memory is short, so a step takes {} patch(es) of {} x {} x {}.", recipe.batch, patch.x,
                             patch.y, patch.z));
    return bytes;
}

CacheRoom planCache(const TrainingJob& job, std::uint64_t stepBytes) {
    const CacheSettings& settings = job.cache;
    if (job.memoryRetries > 0 && !settings.folder.empty()) return {};
    CacheRoom room{.pinned = settings.pinnedBytes.value_or(job.device.isCuda() ? freeBytes({}) / 3 : 0),
                   .deviceShare = settings.rate};
    if (settings.rate || settings.deviceBytes)
        room.device = settings.deviceBytes.value_or(std::numeric_limits<std::uint64_t>::max());
    else
        room.device = roomForCases(job.device, freeBytes(job.device), stepBytes);
    return room;
}

}  // namespace limn::learn
