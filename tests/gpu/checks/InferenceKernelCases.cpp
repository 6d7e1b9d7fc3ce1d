#include <numeric>

#include "engine/learn/runtime/data/SamplingGrid.h"
#include "engine/learn/runtime/inference/ToScan.h"
#include "tests/gpu/checks/Trial.h"

namespace limn::learn {
namespace {

// Whole numbers, so that no class wins by a rounding that differs between devices.
float* steppedLogits(Trial& trial, std::int64_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = std::round(trial.random.within(40));
    return trial.array(values);
}

void reductions(Trial& trial) {
    const Size3 size = trial.size;
    const Slab slab{trial.noise(3 * size.voxels(), -9, 9), size, 3};
    const Slab turned{slab.logits, {size.x, size.z, size.y}, 3, 1};
    trial.run(PickBestClass{turned, size, trial.blank<std::uint8_t>(size.voxels())});
    trial.run(MeasureMargin{slab, 1, size, trial.blank<std::uint8_t>(size.voxels())});
    const auto bytes = [&] { return trial.blank<std::uint8_t>(size.voxels()); };
    trial.run(RankClasses{{steppedLogits(trial, 3 * size.voxels()), size, 3}, size, bytes(), bytes(), bytes()});
    trial.run(ScoreRegions{slab, trial.array<ScoreRegions::Region>({{2, 3}, {0, 1}, {1, 2}}), 4,
                           trial.blank(4 * size.voxels())});
    trial.run(SumProbabilities{slab, trial.blank(2 * size.voxels()), trial.blank(9 * size.rows())});
    for (const bool ofRegions : {false, true})
        trial.run(CountDisagreement{
            slab, {trial.noise(3 * size.voxels()), size, 3}, ofRegions, trial.blank(2 * size.rows())});
}

void interpolation(Trial& trial) {
    const Size3 size = trial.size, points{size.x / 2 + 1, size.y / 2 + 1, size.z / 2 + 1};
    const SamplingGrid sampling{points, {0.5, 0.5, 0.5}, {2, 2, 2}};
    const Box voxels{{}, {size.x, size.y, size.z}};
    const Size3 plane{points.x, points.y, 1}, rest{points.x, points.y, points.z - 1};
    const Slab first{steppedLogits(trial, 3 * plane.voxels()), plane, 3};
    const Slab slab{steppedLogits(trial, 3 * rest.voxels()), rest, 3, 2, 1};
    float* before = trial.blank(3 * plane.voxels());
    auto* best = trial.blank<std::uint8_t>(points.voxels());
    trial.run(KeepLastPlane{first, before});
    trial.run(PickBestClass{first, points, best});
    trial.run(PickBestClass{slab, points, best});
    const std::vector<Neighbours> xs = neighboursOf(sampling, 0, voxels);
    const std::vector<Stretch> cells = stretchesOf(xs);
    for (const bool exact : {false, true})
        trial.run(
            InterpolateClasses{slab, before, best, trial.array(xs), trial.array(neighboursOf(sampling, 1, voxels)),
                               trial.array(neighboursOf(sampling, 2, voxels)), trial.array(cells),
                               static_cast<int>(cells.size()), size, trial.blank<std::uint8_t>(size.voxels()), exact});
}

void areaResizing(Trial& trial) {
    const Size3 size = trial.size, points{size.x / 3 + 1, size.y + 2, size.z / 2 + 1};
    const Slab slab{steppedLogits(trial, 3 * points.voxels()), points, 3};
    auto* best = trial.blank<std::uint8_t>(points.voxels());
    trial.run(PickBestClass{slab, points, best});
    trial.run(AreaResizeClasses{slab, best, trial.array(areaSpans(points.x, size.x)),
                                trial.array(areaSpans(points.y, size.y)), trial.array(areaSpans(points.z, size.z)),
                                size, trial.blank<std::uint8_t>(size.voxels())});
}

void runs(Trial& trial) {
    const Flat flat{trial.size.voxels()};
    std::vector<std::uint8_t> classes(flat.count);
    std::vector<int> firstRuns(flat.rows() + 1);
    for (std::int64_t at = 0; at < flat.count; ++at) {
        classes[at] = randomBits(1, at / 7) % 3;
        firstRuns[at / Flat::width + 1] += classes[at] != (at % Flat::width == 0 ? 0 : classes[at - 1]) ? 1 : 0;
    }
    std::partial_sum(firstRuns.begin(), firstRuns.end(), firstRuns.begin());
    const std::uint8_t* there = trial.array(classes);
    trial.run(CountRuns{there, flat, trial.blank<int>(flat.rows())});
    trial.run(WriteRuns{there, flat, trial.array(firstRuns), trial.blank<int>(firstRuns.back())});
}

}  // namespace

std::vector<KernelCase> inferenceKernelCases() {
    return {
        {"reductions", reductions}, {"interpolation", interpolation}, {"area resizing", areaResizing}, {"runs", runs}};
}

}  // namespace limn::learn
