#include <QTest>
#include <numeric>
#include <random>

#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/runtime/device/Memory.h"
#include "engine/learn/runtime/inference/Proposal.h"
#include "engine/learn/runtime/inference/ToLabels.h"
#include "tests/Suite.h"

namespace limn::learn::sliding_window_test {

const Device cpu{.threads = 2};

struct Volume {
    explicit Volume(Size3 extent, int channelCount = 2)
        : size(extent), channels(channelCount), image(channels * size.voxels()) {
        for (std::uint32_t at = 0; at < image.size(); ++at)
            image[at] = static_cast<std::int16_t>(2048 * randomNormal(1, at));
    }
    [[nodiscard]] VolumeView view() const { return {image.data(), nullptr, size, channels}; }
    [[nodiscard]] float at(int channel, Size3 voxel, Padding padding) const {
        for (int axis = 0; axis < 3; ++axis)
            if (padding == Padding::Zero && (voxel[axis] < 0 || voxel[axis] >= size[axis])) return 0;
        return static_cast<float>(image[channel * size.voxels() + size.nearest(vec(voxel.x, voxel.y, voxel.z))]) / 2048;
    }

    Size3 size;
    int channels;
    std::vector<std::int16_t> image;
};

Size3 voxelAt(Size3 size, std::int64_t offset) {
    const auto at = static_cast<int>(offset);
    return {at % size.x, at / size.x % size.y, at / size.x / size.y};
}

/// Turns each channel of a window end over end, so that padding shows and overlapping windows disagree.
WindowNetwork mirror(Padding padding = Padding::Zero) {
    return {2, padding, [](const WindowBatch& batch) {
                const std::int64_t voxels = batch.size.voxels();
                for (std::int64_t first = 0; first < 2 * voxels * std::ssize(batch.corners); first += voxels)
                    std::reverse_copy(batch.image + first, batch.image + first + voxels, batch.logits + first);
            }};
}

struct Gathered {
    Size3 size;
    std::vector<float> values;
};

SlabSink gatherInto(Gathered& whole) {
    return [&whole](const Slab& slab) {
        whole.values.resize(slab.classes * whole.size.voxels());
        for (int target = 0; target < slab.classes; ++target)
            for (int row = 0; row < slab.size.rows(); ++row)
                std::copy_n(slab.row(target, row), slab.size.x,
                            &whole.values[target * whole.size.voxels() + slab.placeOf(row, whole.size)]);
    };
}

std::vector<float> slide(const Volume& volume, const Tiling& tiling, const WindowNetwork& network, BatchTuner tuner) {
    Gathered whole{volume.size, {}};
    slideWindows(cpu, volume.view(), tiling, network, tuner, gatherInto(whole));
    return whole.values;
}

/// The mirror's answer by the definition, with sums as large as the volume.
std::vector<double> slowMirror(const Volume& volume, const Tiling& tiling, Blend blend, Padding padding) {
    const std::int64_t voxels = volume.size.voxels();
    std::vector<double> sums(2 * voxels), weights(voxels);
    for (std::int64_t index = 0; index < tiling.count(); ++index)
        for (std::int64_t offset = 0; offset < tiling.window.voxels(); ++offset) {
            Size3 here = tiling.corner(index, 2), opposite = here;
            double weight = 1;
            for (int axis = 0; axis < 3; ++axis) {
                const int length = tiling.window[axis], within = voxelAt(tiling.window, offset)[axis];
                here[axis] += within;
                opposite[axis] += length - 1 - within;
                if (blend == Blend::Gaussian)
                    weight *= std::exp(-32 * std::pow((within - (length - 1) / 2.0) / length, 2));
            }
            const std::int64_t at = volume.size.nearest(vec(here.x, here.y, here.z));
            if (voxelAt(volume.size, at) != here) continue;
            weight = std::max(weight, 1e-3);
            weights[at] += weight;
            for (const int channel : {0, 1})
                sums[channel * voxels + at] += weight * volume.at(channel, opposite, padding);
        }
    for (std::int64_t at = 0; at < 2 * voxels; ++at) sums[at] /= weights[at % voxels];
    return sums;
}

template <class A, class B>
bool within(double tolerance, const A& found, const B& expected) {
    return std::ranges::equal(found, expected, [&](double a, double b) { return std::abs(a - b) <= tolerance; });
}

/// The seconds that a volume takes on a made-up device, where a shape's first run costs as much as twenty windows.
double simulate(BatchTuner& tuner, int windows, const std::function<double(int)>& secondsEach) {
    double total = 0;
    for (std::map<int, int> runs; windows > 0;) {
        const int batch = tuner.next(windows);
        if (batch < 1 || batch > windows) return HUGE_VAL;
        const double seconds = batch * secondsEach(batch) + (runs[batch]++ == 0 ? 20 * secondsEach(16) : 0);
        tuner.record(batch, seconds);
        total += seconds;
        windows -= batch;
    }
    return total;
}

double bestAtSixteen(int batch) { return 1 + 2.0 / batch + batch / 128.0; }

Model randomModel() {
    Model model{.info = {.labels = {{"a", 7}, {"b", 300}}},
                .plan = {.architecture = foldedArchitecture(1, 3, {{16, 1, 1}, {32, 1, 0}}), .patch = {16, 16, 16}},
                .weights = {}};
    for (std::uint32_t at = 0; at < model.plan.architecture.parameterCount(); ++at)
        model.weights.push_back(0.06F * randomNormal(2, at));
    return model;
}

class SlidingWindowTest : public QObject {
    Q_OBJECT

private slots:
    void laysWindowsAStepApart() {
        const auto starts = [](int length, int window, double overlap) {
            return Tiling::stepped({length, 1, 1}, {window, 1, 1}, overlap, Blend::Constant).starts[0];
        };
        QCOMPARE(starts(344, 128, 0.25), (std::vector{0, 96, 192, 216}));
        QCOMPARE(starts(320, 128, 0.25), (std::vector{0, 96, 192}));
        QCOMPARE(starts(128, 128, 0.25), std::vector{0});
        QCOMPARE(starts(155, 160, 0.6), std::vector{-2});
        QCOMPARE(starts(6, 4, 0.9), (std::vector{0, 1, 2}));
        QCOMPARE(Tiling::stepped({344, 344, 284}, {32, 32, 32}, 0.25, Blend::Constant).count(), 2352);
        QCOMPARE(Tiling::stepped({344, 344, 284}, {256, 256, 256}, 0.25, Blend::Constant).count(), 8);
        QCOMPARE(Tiling::spread({344, 1, 1}, {128, 1, 1}).starts[0], (std::vector{0, 72, 144, 216}));
        for (const double overlap : {-0.1, 1.0, std::nan("")}) QVERIFY_THROWS_EXCEPTION(Error, starts(9, 4, overlap));
    }

    void gaussianHasItsPeakAndFloor() {
        const Size3 size{128, 128, 128};
        const std::vector<float> factors = Tiling::stepped(size, size, 0.25, Blend::Gaussian).profiles();
        float peak = 0;
        int floored = 0;
        for (std::int64_t at = 0; at < size.voxels(); ++at) {
            const Size3 voxel = voxelAt(size, at);
            const float weight = factors[voxel.x] * factors[128 + voxel.y] * factors[256 + voxel.z];
            peak = std::max(peak, weight);
            floored += weight <= Tiling{}.leastWeight ? 1 : 0;
        }
        QCOMPARE(std::lround(1e4 * peak), 9985);
        QCOMPARE(std::lround(100.0 * floored / static_cast<double>(size.voxels())), 58);
    }

    void followsTheDefinitionAtAnyBatch() {
        std::mt19937 random(1);
        const auto upTo = [&](unsigned most) { return 1 + static_cast<int>(random() % most); };
        for (int trial = 0; trial < 120; ++trial) {
            const Volume volume({upTo(24), upTo(16), upTo(16)});
            const Blend blend = trial % 2 == 0 ? Blend::Gaussian : Blend::Constant;
            const Padding padding = trial % 4 < 2 ? Padding::Zero : Padding::Edge;
            const Tiling tiling = Tiling::stepped(volume.size, {upTo(20), upTo(9), upTo(9)}, trial % 3 * 0.3, blend);
            const std::vector<float> single = slide(volume, tiling, mirror(padding), BatchTuner::fixed(1));
            QVERIFY2(within(1e-5, single, slowMirror(volume, tiling, blend, padding)),
                     qPrintable(QString::number(trial)));
            QVERIFY(slide(volume, tiling, mirror(padding), BatchTuner::fixed(1 + upTo(40))) == single);
            QVERIFY(slide(volume, tiling, mirror(padding), BatchTuner(20000)) == single);
        }
    }

    void handsOnSlabsAsWindowsPass() {
        // The second is no deeper than a window, so it has to be cut along y.
        for (const auto& row : {std::pair(Size3{8, 8, 80}, 2), std::pair(Size3{8, 80, 5}, 1)}) {
            const auto size = row.first;
            const int axis = row.second;
            const Volume volume(size);
            int handedOn = 0, mostHeld = 0;
            std::vector<double> shares;
            const WindowNetwork watcher{2, Padding::Zero, [&](const WindowBatch& batch) {
                                            mostHeld = std::max(mostHeld, batch.corners[0][axis] - handedOn);
                                        }};
            BatchTuner tuner = BatchTuner::fixed(1);
            slideWindows(
                cpu, volume.view(), Tiling::stepped(size, {8, 8, 8}, 0.25, Blend::Gaussian), watcher, tuner,
                [&](const Slab& slab) {
                    QCOMPARE(slab.axis, axis);
                    QCOMPARE(slab.first, handedOn);
                    handedOn += slab.size.z;
                },
                [&](double share) { shares.push_back(share); });
            QCOMPARE(handedOn, 80);
            QCOMPARE(mostHeld, 6);
            QVERIFY(shares.size() == 13 && std::ranges::is_sorted(shares) && shares.back() == 1);
        }
    }

    void splitsLargePlanesIntoThinSlabs() {
        const Volume volume({600, 300, 9});
        const Tiling tiling = Tiling::stepped(volume.size, {600, 300, 5}, 0.2, Blend::Constant);
        QVERIFY(within(1e-5, slide(volume, tiling, mirror(), BatchTuner(1)),
                       slowMirror(volume, tiling, Blend::Constant, Padding::Zero)));
    }

    void shrinksTheBatchWhenMemoryRunsOut() {
        const Volume volume({30, 30, 30});
        const Tiling tiling = Tiling::stepped(volume.size, {4, 4, 4}, 0.25, Blend::Gaussian);
        const std::vector<float> expected = slide(volume, tiling, mirror(), BatchTuner::fixed(1));
        int answered = 0;
        // Room for 20 windows at first, and later for only a few. A failed run leaves rubbish behind.
        const auto cramped = [&](std::size_t few, const auto& failure) {
            answered = 0;
            return WindowNetwork{2, Padding::Zero, [&answered, few, failure](const WindowBatch& batch) {
                                     batch.logits[0] = 1e9;
                                     if (batch.corners.size() > (answered < 100 ? 20 : few)) throw failure;
                                     mirror().run(batch);
                                     answered += static_cast<int>(batch.corners.size());
                                 }};
        };
        for (const BatchTuner& tuner : {BatchTuner::fixed(500), BatchTuner(20000)}) {
            QVERIFY(slide(volume, tiling, cramped(3, std::bad_alloc()), tuner) == expected);
            QCOMPARE(answered, 1000);
            QVERIFY(slide(volume, tiling, cramped(1, OutOfMemory("full")), tuner) == expected);
            QCOMPARE(answered, 1000);
            QVERIFY_THROWS_EXCEPTION(OutOfMemory, slide(volume, tiling, cramped(0, std::bad_alloc()), tuner));
        }
        QVERIFY_THROWS_EXCEPTION(std::logic_error,
                                 slide(volume, tiling, cramped(3, std::logic_error("bug")), BatchTuner::fixed(8)));
    }

    void findsTheFastestBatchWithinTheBound() {
        double before = HUGE_VAL;
        for (const auto& [bound, expected] : {std::pair(1, 1), {3, 2}, {8, 8}, {100, 16}, {20000, 16}}) {
            BatchTuner tuner(bound);
            const double seconds = simulate(tuner, 23520, bestAtSixteen);
            QCOMPARE(tuner.best(), expected);
            QVERIFY(seconds < 1.01 * before);
            before = seconds;
        }
        BatchTuner tuner(20000), ideal = BatchTuner::fixed(16);
        QVERIFY(simulate(tuner, 2352, bestAtSixteen) < 1.1 * simulate(ideal, 2352, bestAtSixteen));
    }

    void looksPastOneSlowBatchButNotTwo() {
        for (const auto& row : {std::pair(2, 4), {4, 1}}) {
            const int lastSlow = row.first, expected = row.second;
            BatchTuner tuner(20000);
            simulate(tuner, 2352, [&](int batch) { return batch == 1 ? 2 : (batch <= lastSlow ? 3 : 1); });
            QCOMPARE(tuner.best(), expected);
        }
    }

    void learnsAcrossSmallVolumes() {
        BatchTuner tuner(20000);
        const auto secondsEach = [](int batch) { return batch == 16 ? 0 : 1.0 / batch; };
        simulate(tuner, 8, secondsEach);
        QCOMPARE(tuner.best(), 1);
        for (int volume = 0; volume < 50; ++volume) simulate(tuner, 8, secondsEach);
        QCOMPARE(tuner.best(), 8);
    }

    void paintsTheSameLabelsFromAnySlabs() {
        const Grid grid{.size = {23, 19, 17}, .spacingMm = {1, 1, 2}, .direction = {-1, 0, 0, 0, 1, 0, 0, 0, 1}};
        const LabelScheme labels = randomModel().info.labels;
        // Each class is a plane, which interpolation keeps exactly.
        const auto logit = [](int target, std::array<double, 3> at) {
            return target == 0 ? 0.31 * at[0] : (target == 1 ? 0.43 * at[1] + 0.013 : 0.47 * at[2] + 0.027);
        };
        for (const double spacing : {0.7, 1.0, 3.1})
            for (const auto& [axis, depth] : {std::pair(1, 1), {1, 4}, {2, 1}, {2, 3}, {2, 99}}) {
                const SamplingGrid sampling =
                    SamplingGrid::over(Orientation(grid).uprightGrid(), {spacing, spacing, spacing});
                LabelPainter painter(sampling, grid, labels, cpu);
                for (int first = 0; first < sampling.size[axis]; first += depth) {
                    const Size3 size{sampling.size.x, sampling.size[3 - axis],
                                     std::min(depth, sampling.size[axis] - first)};
                    std::vector<float> logits;
                    for (std::int64_t at = 0; at < 3 * size.voxels(); ++at) {
                        Size3 point = voxelAt(size, at % size.voxels());
                        point.z += first;
                        std::swap(point.z, point[axis]);
                        logits.push_back(
                            static_cast<float>(logit(static_cast<int>(at / size.voxels()),
                                                     {sampling.position(0, point.x), sampling.position(1, point.y),
                                                      sampling.position(2, point.z)})));
                    }
                    painter.add({logits.data(), size, 3, axis, first});
                }
                const LabelMap painted = painter.take();
                for (std::int64_t at = 0; at < std::ssize(painted.voxels); ++at) {
                    Size3 upright = voxelAt({23, 19, 17}, at);
                    upright.x = 22 - upright.x;
                    std::array<double, 3> place{};
                    for (int along = 0; along < 3; ++along)
                        place[along] = std::clamp<double>(upright[along], sampling.position(along, 0),
                                                          sampling.position(along, sampling.size[along] - 1));
                    const int best = std::ranges::max({0, 1, 2}, {}, [&](int target) { return logit(target, place); });
                    QCOMPARE(int{painted.voxels[at]}, best == 0 ? 0 : int{labels[best - 1].value});
                }
            }
    }

    void theNetworkAnswersAlikeAtAnyBatch() {
        const Volume volume({40, 28, 36}, 1);
        Predictor predictor(randomModel(), cpu);
        const Tiling tiling = Tiling::stepped(volume.size, {16, 16, 16}, 0.25, Blend::Gaussian);
        const std::vector<Click> clicks{{20, 14, 30, 1}};
        const std::vector<float> single = slide(volume, tiling, predictor.windowNetwork(), BatchTuner::fixed(1));
        const std::vector<float> clicked = slide(volume, tiling, predictor.windowNetwork(clicks), BatchTuner::fixed(1));
        QVERIFY(clicked != single);
        for (const int batch : {2, 7, 18})
            QVERIFY(slide(volume, tiling, predictor.windowNetwork(clicks), BatchTuner::fixed(batch)) == clicked);
        const auto read = [&](int /*scale*/, const Box& /*all*/) {
            return DeviceArray<std::int16_t>(
                cpu, std::vector(volume.view().image, volume.view().image + volume.size.voxels()));
        };
        const std::vector<std::uint8_t> classes = propose(predictor, {.size = {40, 28, 36}}, read).ranks.at(0).best;
        const std::vector<float> margin = predictor.marginOf(1, volume.view(), clicks);
        const std::vector<float> spread = slide(volume, Tiling::spread(volume.size, {16, 16, 16}),
                                                predictor.windowNetwork(clicks), BatchTuner::fixed(1));
        const std::int64_t voxels = volume.size.voxels();
        for (std::int64_t at = 0; at < voxels; ++at) {
            QCOMPARE(int{classes[at]},
                     std::ranges::max({0, 1, 2}, {}, [&](int target) { return single[target * voxels + at]; }));
            const float exact = spread[voxels + at] - std::max(spread[at], spread[2 * voxels + at]);
            QCOMPARE(margin[at] > 0, exact > 0);
            QCOMPARE_LT(std::abs(margin[at] - exact), 0.03F + 0.02F * std::abs(exact));
        }
    }

    void runsHoldEveryLabelledVoxel() {
        std::mt19937 random(1);
        for (int trial = 0; trial < 40; ++trial) {
            const Size3 size{1 + static_cast<int>(random() % 3000), 1 + trial % 3, 1 + trial % 4};
            std::vector<std::uint8_t> classes(size.voxels()), rebuilt(size.voxels());
            for (std::size_t at = 0; at < classes.size(); ++at)
                classes[at] = std::array<std::uint8_t, 4>{0, 0, 1, 254}[randomBits(trial, at >> (trial % 13)) % 4];
            downloadRuns(cpu, classes.data(), size, [&](Size3 start, int length, std::uint8_t target) {
                QVERIFY(target != 0 && start.x + length <= size.x);
                std::fill_n(&rebuilt[size.offset(start.x, start.y, start.z)], length, target);
            });
            QVERIFY(rebuilt == classes);
        }
    }

    void settingsChangeProposalsButNotClicks() {
        const Volume volume({40, 28, 36}, 1);
        const std::vector<Click> clicks{{20, 14, 30, 1}};
        Predictor usual(randomModel(), cpu), other(randomModel(), cpu, {{{8, 12, 24}}, 0.5, Blend::Constant, 4});
        QVERIFY(other.marginOf(1, volume.view(), clicks) == usual.marginOf(1, volume.view(), clicks));
        Gathered found{volume.size, {}};
        other.slide(volume.view(), gatherInto(found));
        QVERIFY(found.values == slide(volume, Tiling::stepped(volume.size, {8, 12, 24}, 0.5, Blend::Constant),
                                      usual.windowNetwork(), BatchTuner::fixed(1)));
        QVERIFY_THROWS_EXCEPTION(Error, Predictor(randomModel(), cpu, {.roi = {{8, 9, 8}}}));
    }

    void capsTheBatchByRequestAndMemory() {
        const auto reached = [](std::optional<int> request, int side) {
            BatchTuner tuner = Predictor(randomModel(), cpu, {.largestBatch = request}).tunerFor({side, side, side});
            simulate(tuner, 1000000, [](int batch) { return 1.0 / batch; });
            return tuner.best();
        };
        QCOMPARE(reached(5, 16), 4);
        QCOMPARE(reached(20000, 32), reached({}, 32));
        QVERIFY(reached(20000, 32) > 4);
        QCOMPARE(reached(20000, 128), 1);
    }

    void oneLargerWindowReplacesTwoThatNearlyCoincide() {
        Predictor predictor(randomModel(), cpu);
        const Volume volume({19, 16, 10}, 1);
        int batches = 0;
        predictor.slide(volume.view(), [](const Slab& /*slab*/) {}, [&](double /*share*/) { ++batches; });
        QCOMPARE(batches, 1);
    }
};

}  // namespace limn::learn::sliding_window_test

LIMN_SUITE(limn::learn::sliding_window_test, SlidingWindowTest)
#include "SlidingWindowTest.moc"
