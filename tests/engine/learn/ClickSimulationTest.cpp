#include <QTest>
#include <queue>

#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/families/monai/deepedit/DeepEdit.h"
#include "engine/learn/grow/Grow.h"
#include "engine/learn/runtime/kernels/Damage.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/model/Inputs.h"
#include "engine/learn/training/prompts/ClickSimulator.h"
#include "tests/Suite.h"
#include "tests/engine/learn/Numbers.h"

namespace limn::learn::click_simulation_test {

using namespace limn::test;

const Device cpu;
constexpr float far = 1e6F;

Vec3 pointAt(Size3 size, std::int64_t offset) {
    const auto at = static_cast<int>(offset);
    return vec(at % size.x, at / size.x % size.y, at / size.x / size.y);
}

float chessboard(Vec3 step) { return std::max({std::abs(step.x), std::abs(step.y), std::abs(step.z)}); }

/// Tries every pair of voxels.
std::vector<float> slowDistance(const std::vector<float>& start, Size3 size, Vec3 spacing, Metric metric) {
    std::vector<float> result = start;
    for (std::int64_t from = 0; from < size.voxels(); ++from)
        for (std::int64_t to = 0; to < size.voxels() && start[from] == 0; ++to) {
            const Vec3 step = (pointAt(size, to) - pointAt(size, from)) * spacing;
            result[to] = std::min(result[to], metric == Metric::Chessboard ? chessboard(step) : step.dot(step));
        }
    return result;
}

std::vector<float> geodesic(const std::vector<float>& image, Size3 size, std::int64_t source,
                            GeodesicSettings settings) {
    std::vector<float> start(size.voxels(), far);
    start[source] = 0;
    DeviceArray<float> distance(cpu, start);
    transformGeodesic(cpu, {cpu, image}, distance, size, settings);
    return distance.download();
}

/// Over the 26-connected graph.
std::vector<double> dijkstra(const std::vector<float>& image, Size3 size, std::int64_t source,
                             GeodesicSettings settings) {
    std::vector<double> distance(size.voxels(), far);
    std::priority_queue<std::pair<double, std::int64_t>> nearest;
    for (nearest.emplace(0, source); !nearest.empty();) {
        const auto [negated, from] = nearest.top();
        nearest.pop();
        if (distance[from] < far) continue;
        distance[from] = -negated;
        for (std::int64_t to = 0; to < size.voxels(); ++to) {
            const Vec3 step = pointAt(size, to) - pointAt(size, from);
            if (chessboard(step) != 1) continue;
            double cost = (1 - settings.lambda) * (step * settings.spacing).length();
            for (std::int64_t first = 0; first < std::ssize(image); first += size.voxels())
                cost += settings.lambda * std::abs(image[first + to] - image[first + from]);
            nearest.emplace(negated - cost, to);
        }
    }
    return distance;
}

void simulate(ClickSimulator& simulator, const std::vector<ClickSimulator::Sample>& batch) {
    simulator.measure(batch);
    simulator.draw(batch);
}

std::vector<Click> drawClicks(Size3 size, Vec3 spacing, const std::vector<std::uint8_t>& truth,
                              const std::vector<std::uint8_t>& mask, float sharpness, std::uint32_t count) {
    ClickSimulator simulator(cpu, size, spacing);
    std::vector<Click> clicks(count, {.target = 99});
    for (std::uint32_t seed = 0; seed < count; ++seed)
        simulate(simulator, {{truth.data(), mask.data(), {{sharpness, seed, &clicks[seed]}}}});
    return clicks;
}

std::vector<float> inputsFor(const Plan& plan, const SampleView& sample) {
    std::vector<float> inputs(plan.architecture.inputs() * sample.size.voxels(), far);
    InputWriter(plan, cpu).write(sample, inputs.data());
    return inputs;
}

class ClickSimulationTest : public QObject {
    Q_OBJECT

private slots:
    void deepEditsUserClicksAsItsRulesSay() {
        const Size3 size{12, 12, 12};
        std::vector<std::uint8_t> truth(size.voxels()), mask(size.voxels());
        for (int at = 0; at < size.voxels(); ++at) {
            const int x = at % 12, y = at / 12 % 12, z = at / 144;
            truth[at] = std::max({std::abs(x - 5), std::abs(y - 5), std::abs(z - 5)}) <= 2 ? 1 : 0;
            mask[at] =
                x == 11 && z == 0 ? 1 : 0;  // All 125 voxels are missed, and 12 are too few to count as confused.
        }
        const auto user = deepEditPrompts.inStepClicks({}, size, 3);
        constexpr int draws = 400;
        std::array<int, 12> slices{};
        int centres = 0, whole = 0;
        for (int seed = 0; seed < draws; ++seed) {
            Random random(seed);
            user->start(truth.data(), random);
            std::vector<Click> clicks = user->clicks().download();
            QVERIFY(clicks[0].target == 0 && clicks[1].target == 1 && clicks[2].target == Click::none);
            ++slices[clicks[1].z];
            centres += clicks[1].x == 5 && clicks[1].y == 5 ? 1 : 0;

            user->correct(truth.data(), mask.data(), random);
            clicks = user->clicks().download();
            for (const Click& click : clicks)
                QVERIFY(click.target == Click::none || click.target == truth[size.offset(click.x, click.y, click.z)]);
            const auto onCube = std::ranges::count(clicks, 1, &Click::target),
                       beside = std::ranges::count(clicks, 0, &Click::target);
            QVERIFY((onCube == 3 || onCube == 0) && (beside == 2 || beside == 0) && onCube + beside > 0);
            whole += onCube + beside == 5 ? 1 : 0;
        }
        for (int z = 3; z <= 7; ++z) QCOMPARE_LT(std::abs(slices[z] - draws / 5), 30);
        // In a slice of 5 x 5, the centre weighs e^3 - 1 against 8 (e^2 - 1) and 16 (e - 1).
        QCOMPARE_LT(std::abs(centres - 0.195 * draws), 30);
        // Both keep their clicks if more are wanted than the first has: 7 or 8 times in 10.
        QCOMPARE_LT(std::abs(whole - 0.75 * draws), 35);
    }

    void distancesAreExact() {
        unsigned seed = 0;
        // The first three are searched in tiles: pulled back along both axes, by a single voxel, and not at all.
        for (const Size3 size : {Size3{37, 21, 2}, Size3{17, 9, 3}, Size3{16, 8, 1}, Size3{37, 6, 5}, Size3{3, 19, 11},
                                 Size3{9, 7, 1}, Size3{1, 1, 30}})
            for (const Metric metric : {Metric::SquaredEuclidean, Metric::Chessboard})
                for (const Vec3 spacing : {Vec3{1, 1, 1}, Vec3{0.75F, 1.25F, 5}})
                    for (const float outsideShare : {0.F, 0.004F, 0.1F, 0.7F, 1.F})
                        for (const float limit : {far, 10.F}) {
                            std::vector<float> start = uniformNoise(size.voxels(), ++seed, 0, 1), result = start;
                            for (float& value : start) value = value < outsideShare ? 0 : limit;
                            const std::vector<float> expected = slowDistance(start, size, spacing, metric);
                            transformDistance(cpu, start.data(), result.data(), size, spacing, metric);
                            QCOMPARE_LT(largestGap(result, expected), 1e-3);
                        }
    }

    void geodesicByHand() {
        // Each step costs 0.75 * 2 mm and a quarter of the change of intensity, whichever axis the line lies along.
        for (const Size3 size : {Size3{4, 1, 1}, Size3{1, 4, 1}, Size3{1, 1, 4}})
            QCOMPARE_LT(
                largestGap(geodesic({0, 4, 4, -8}, size, 1, {{2, 2, 2}, 0.25F, 1}), std::vector{2.5, 0.0, 1.5, 6.0}),
                1e-6);
    }

    void geodesicFallsToDijkstras() {
        const Size3 size{11, 6, 5};
        for (const int channels : {1, 2})
            for (const float lambda : {0.F, 0.6F, 1.F}) {
                const std::vector<float> image = uniformNoise(channels * size.voxels(), channels);
                const GeodesicSettings settings{{0.5F, 1, 2.5F}, lambda, 12};
                const std::vector<double> exact = dijkstra(image, size, 100, settings);
                QCOMPARE_LT(largestGap(geodesic(image, size, 100, settings), exact), 1e-4);
                const std::vector<float> rough = geodesic(image, size, 100, {settings.spacing, lambda, 1});
                for (std::size_t at = 0; at < exact.size(); ++at)
                    QVERIFY(rough[at] > exact[at] - 1e-4 && rough[at] < far);
            }
    }

    void clicksAreDrawnByDepth() {
        // A missed bar and a wrongly held voxel.
        const Size3 size{9, 7, 3};
        const Vec3 spacing{1, 1, 2};
        std::vector<std::uint8_t> truth(size.voxels()), mask = truth;
        for (int z = 0; z < 2; ++z)
            for (int y = 1; y < 6; ++y) std::fill_n(&truth[size.offset(1, y, z)], 5, 2);
        mask[size.offset(8, 0, 2)] = 1;

        std::vector<float> weights(truth.size());
        for (std::size_t at = 0; at < truth.size(); ++at) weights[at] = truth[at] != mask[at] ? far : 0;
        weights = slowDistance(weights, size, spacing, Metric::SquaredEuclidean);
        double total = 0;
        for (float& weight : weights) total += weight = std::pow(weight, 1.2F);

        constexpr int draws = 20000;
        std::vector<int> counts(truth.size());
        for (const Click click : drawClicks(size, spacing, truth, mask, 1.2F, draws)) {
            const std::int64_t at = size.offset(click.x, click.y, click.z);
            QCOMPARE(click.target, int{truth[at]});
            ++counts[at];
        }
        for (std::size_t at = 0; at < counts.size(); ++at) {
            const double expected = draws * weights[at] / total;
            QCOMPARE_LE(std::abs(counts[at] - expected), 4.5 * std::sqrt(expected));
        }
    }

    void aSecondDrawGoesToAnotherError() {
        const Size3 size{20, 3, 3};
        std::vector<std::uint8_t> truth(size.voxels()), mask = truth;
        truth[size.offset(2, 1, 1)] = truth[size.offset(3, 1, 1)] = 1;
        truth[size.offset(19, 0, 2)] = 2;
        ClickSimulator simulator(cpu, size, {1, 1, 1});
        Click first, second, third;
        simulate(simulator, {{truth.data(), mask.data(), {{1, 0, &first}, {1, 1, &second}, {1, 2, &third}}}});
        QVERIFY(std::ranges::is_permutation(std::array{first.target, second.target}, std::array{1, 2}));
        QCOMPARE(third.target, Click::none);
    }

    void aSampleGetsTheSameClicksInABatchAsAlone() {
        // The errors are deep and reach each border, where a neighbour in the batch would change their depth.
        const Size3 size{19, 9, 5};
        constexpr int count = 5;
        std::vector<std::vector<std::uint8_t>> truths, masks;
        std::vector<Click> together(count * count), alone(count * count);
        std::vector<ClickSimulator::Sample> batch;
        for (int sample = 0; sample < count; ++sample) {
            truths.push_back(randomClasses(size.voxels(), sample, 3));
            masks.emplace_back(size.voxels(), 3);
            for (std::int64_t at = sample; at < size.voxels(); at += 61 + 40 * sample)
                masks[sample][at] = truths[sample][at];
            const auto into = [&](std::vector<Click>& clicks) {
                ClickSimulator::Sample wanted{truths[sample].data(), masks[sample].data(), {}};
                for (int n = sample * count; n <= sample * count + sample % 3; ++n)
                    wanted.draws.push_back(
                        {2.F + static_cast<float>(sample), static_cast<std::uint32_t>(n), &clicks[n]});
                return wanted;
            };
            ClickSimulator single(cpu, size, {1, 1, 2});
            simulate(single, {into(alone)});
            batch.push_back(into(together));
        }
        ClickSimulator simulator(cpu, size, {1, 1, 2}, count);
        simulate(simulator, batch);
        QVERIFY(together == alone);
        QCOMPARE(std::ranges::count(together, Click::none, &Click::target), count * count - 9);
    }

    void noErrorNoClick() {
        const Size3 size{8, 4, 4};
        std::vector<std::uint8_t> truth = randomClasses(size.voxels(), 1, 3);
        const std::vector<std::uint8_t> mask = truth, empty(truth.size());
        std::fill_n(truth.begin(), 20, outsideScan);
        QCOMPARE(drawClicks(size, {1, 1, 1}, truth, mask, 4, 1)[0].target, Click::none);
        QCOMPARE(drawClicks(size, {1, 1, 1}, empty, empty, 4, 1)[0].target, Click::none);
    }

    void aLabelThatThePatchLacksIsClickedAway() {
        // The error fills the patch, so nothing bounds its depth.
        const Size3 size{32, 32, 32};
        const std::vector<std::uint8_t> truth(size.voxels()), mask(size.voxels(), 2);
        const std::vector<Click> clicks = drawClicks(size, {1, 1, 1}, truth, mask, 12, 20);
        for (const Click click : clicks) QCOMPARE(click.target, 0);
        QVERIFY(
            std::ranges::any_of(clicks, [&](Click click) { return click.x != clicks[0].x && click.z != clicks[0].z; }));
    }

    void inputsAreTheImageThenGuidanceThenMasks() {
        const Size3 size{20, 8, 6};
        const std::vector<float> image = uniformNoise(size.voxels(), 1);
        const std::vector<std::uint8_t> mask = randomClasses(size.voxels(), 2, 3);
        const std::vector<Click> clicks{{2, 1, 1, 2}, {8, 1, 1, 2}, {-2, 0, 0, 0}, {15, 5, 5, Click::none}};
        const std::vector<float> inputs =
            inputsFor({foldedArchitecture(1, 3), size}, {size, image.data(), mask.data(), clicks.data(), 4});
        const auto at = [&](int channel, int x, int y, int z) {
            return inputs[channel * size.voxels() + size.offset(x, y, z)];
        };
        QCOMPARE(at(3, 2, 1, 1), 1.F);
        QCOMPARE(at(3, 2, 5, 1), 0.25F);
        QCOMPARE(at(3, 8, 4, 5), 9.F / 64);   // Five voxels away.
        QCOMPARE(at(3, 6, 1, 1), 36.F / 64);  // The higher of two, not their sum.
        QCOMPARE(at(3, 16, 1, 1), 0.F);
        QCOMPARE(at(1, 0, 0, 0), 36.F / 64);  // From beyond the window.
        for (std::int64_t voxel = 0; voxel < size.voxels(); ++voxel) {
            QCOMPARE(inputs[voxel], image[voxel]);
            QCOMPARE(inputs[2 * size.voxels() + voxel], 0.F);
            for (const int label : {1, 2})
                QCOMPARE(inputs[(3 + label) * size.voxels() + voxel], mask[voxel] == label ? 1.F : 0.F);
        }
    }

    void damageByHand() {
        const std::vector<std::uint8_t> truth{0, 0, 1, 1, 1, 0, 2, outsideScan};
        std::vector<std::uint8_t> mask(truth.size());
        DamageMask sound{};
        sound.truth = sound.parts = truth.data();
        sound.size = {8, 1, 1};
        sound.mask = mask.data();
        const auto gives = [&](const auto& harm, const std::vector<std::uint8_t>& expected) {
            DamageMask kernel = sound;
            harm(kernel);
            launch(cpu, kernel);
            return mask == expected;
        };
        const auto blot = [](float x, std::uint8_t paint, Blot::Reach reach) {
            return [=](DamageMask& kernel) { kernel.blots[kernel.blotCount++] = {{x, 0, 0}, {}, paint, reach}; };
        };
        QVERIFY(gives([](DamageMask&) {}, {0, 0, 1, 1, 1, 0, 2, 0}));
        QVERIFY(gives([](DamageMask& kernel) { kernel.drop = 1; }, {0, 0, 0, 0, 0, 0, 2, 0}));
        QVERIFY(gives([](DamageMask& kernel) { kernel.smear.x = 1; }, {0, 0, 0, 1, 0, 1, 0, 0}));
        QVERIFY(gives(blot(2, 0, Blot::Reach::Anywhere), {0, 0, 0, 0, 1, 0, 2, 0}));
        QVERIFY(gives(blot(6, 1, Blot::Reach::Anywhere), {0, 0, 1, 1, 1, 1, 1, 0}));
        QVERIFY(gives(blot(6, 1, Blot::Reach::OnePart), {0, 0, 1, 1, 1, 0, 1, 0}));
        QVERIFY(gives(blot(5, 3, Blot::Reach::AllParts), {0, 0, 1, 1, 3, 0, 3, 0}));
    }
};

}  // namespace limn::learn::click_simulation_test

LIMN_SUITE(limn::learn::click_simulation_test, ClickSimulationTest)
#include "ClickSimulationTest.moc"
