#include <QTest>

#include "engine/core/Error.h"
#include "engine/core/segmenter/InputProfile.h"
#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/runtime/data/Pieces.h"
#include "engine/learn/runtime/inference/NetworkSegmenter.h"
#include "engine/learn/runtime/inference/ToScan.h"
#include "engine/learn/runtime/model/Prepare.h"
#include "engine/learn/training/planner/Planner.h"
#include "tests/Suite.h"
#include "tests/engine/core/Scenes.h"
#include "tests/engine/io/Scratch.h"
#include "tests/engine/learn/Echo.h"
#include "tests/engine/learn/Numbers.h"

namespace limn::learn::planning_test {

using namespace limn::test;

std::unique_ptr<Segmenter> echo(const std::array<double, 3>& spacingMm, std::vector<InputChannel> inputs = {}) {
    Model model = echoModel(spacingMm);
    model.info.inputs = std::move(inputs);
    return makePlannedSegmenter(model, {});
}

struct Shape {
    Vec3 centroid;
    float voxels = 0;
};

template <class Inside>
Shape shapeOf(const Grid& grid, const Inside& inside) {
    Shape shape;
    for (const VoxelIndex voxel : voxelsOf(grid.bounds()))
        if (inside(voxel)) shape = {shape.centroid + vec(voxel.i, voxel.j, voxel.k), shape.voxels + 1};
    return {shape.centroid * (1 / shape.voxels), shape.voxels};
}

Fingerprint abdomen(const std::array<double, 3>& spacingMm, double pieceMm) {
    return {.spacingMm = spacingMm,
            .extentMm = {380, 380, 400},
            .inputs = {hounsfieldInput()},
            .labelledValues = {0, 100, 200},
            .pieceDiametersMm = {pieceMm}};
}

LabelShape ballShape(int target, double diameterMm, int pieces = 1) {
    return {target, std::pow(diameterMm, 3) / 2, diameterMm / 3, {diameterMm, diameterMm, diameterMm}, pieces, pieces};
}

LabelScheme numberedLabels(int count) {
    LabelScheme labels;
    for (int value = 1; value <= count; ++value)
        labels.push_back({std::to_string(value), static_cast<LabelValue>(value)});
    return labels;
}

/// Of an abdomen that holds a ball of each diameter.
Plan planForBalls(const std::vector<double>& diametersMm, const PlanLimits& limits = {}) {
    Fingerprint scan = abdomen({0.7, 0.7, 1}, diametersMm.front());
    scan.pieceDiametersMm = diametersMm;
    for (const double diameterMm : diametersMm)
        scan.shapes.push_back(ballShape(static_cast<int>(scan.shapes.size()) + 1, diameterMm));
    return planFor({scan}, numberedLabels(static_cast<int>(diametersMm.size())), budgets().front(), limits);
}

class PlanningTest : public QObject {
    Q_OBJECT

private slots:
    void aCoarseOutlineIsDrawnOntoTheImagesEdge() {
        // The edge lies between voxels 20 and 21, and the grid's points at 17.5 and 21.5 alone put it before 20.
        Image image{.grid = {.size = {40, 40, 40}}};
        for (std::size_t at = 0; at < image.grid.voxelCount(); ++at) image.voxels.push_back(at % 40 <= 20 ? 100 : 0);
        const SamplingGrid sampling = SamplingGrid::over(image.grid, {4, 4, 4});
        const std::vector<float> seen = sampleImage(image, 0, sampling, 5, 1);
        Field field{sampling, {{}, {10, 10, 10}}, seen};
        for (float& value : field.values) value = (value - 75) / 12;

        const auto lastInside = [&](const std::vector<float>& guide) {
            const Region region = toScan(field, image, 0, guide, 1);
            int x = 0;
            while (region.contains({x + 1, 20, 20})) ++x;
            return x;
        };
        QCOMPARE(lastInside({}), 18);
        QCOMPARE(lastInside(seen), 20);
    }

    void aPointIsTheMeanOfItsCell() {
        const Image line{.grid = {.size = {6, 1, 1}}, .voxels = {0, 2, 10, 20, 4, 8}};
        const auto sampled = [&](int count, double origin, double step) {
            return sampleImage(line, 0, {{count, 1, 1}, {origin, 0, 0}, {step, 1, 1}}, 4, 1);
        };
        QVERIFY(sampled(3, 0.5, 2) == std::vector<float>({1, 15, 6}));
        QVERIFY(sampled(3, 1, 0.5) == std::vector<float>({2, 6, 10}));
        QVERIFY(sampled(3, 4, 1) == std::vector<float>({4, 8, 8}));
    }

    void samplingFavoursNoDirection() {
        // A ramp must come back as each point's own position, also where there are more voxels than taps.
        Image ramp{.grid = {.size = {101, 1, 1}}};
        for (int x = 0; x <= 100; ++x) ramp.voxels.push_back(static_cast<float>(x));
        for (int taps = 2; taps <= 4; ++taps)
            for (int step = 1; step <= 12; ++step)
                for (const double origin : {20.0, 20.5}) {
                    const SamplingGrid sampling{{2, 1, 1}, {origin, 0, 0}, {static_cast<double>(step), 1, 1}};
                    // The middle one of three taps has to fall on one side of a point between two voxels.
                    QCOMPARE_LT(largestGap(sampleImage(ramp, 0, sampling, taps, 1), std::vector{origin, origin + step}),
                                0.17);
                }
    }

    void aBallComesBackWhereItWas_data() {
        QTest::addColumn<double>("spacingMm");
        for (const double spacingMm : {0.7, 1.0, 1.02, 1.5, 2.0, 3.0, 4.0, 4.7})
            QTest::addRow("%g mm", spacingMm) << spacingMm;
    }
    void aBallComesBackWhereItWas() {
        QFETCH(double, spacingMm);
        const Grid grid{.size = {61, 53, 23}, .spacingMm = {1, 1, 2}};
        const VoxelIndex centre{41, 18, 9};
        LabelMap truth(grid);
        addBall(truth, centre, 13.3);
        const Image image = imageOf(truth);
        const std::unique_ptr<Segmenter> model = echo({spacingMm, spacingMm, spacingMm});

        const LabelMap proposal = proposalOf(*model, image);
        const Region answer = adviceAt(*model, image, lesion.front(), centre);
        const Shape before = shapeOf(grid, [&](VoxelIndex voxel) { return truth.at(voxel) == 7; });
        for (const Shape after : {shapeOf(grid, [&](VoxelIndex voxel) { return proposal.at(voxel) == 7; }),
                                  shapeOf(grid, [&](VoxelIndex voxel) { return answer.contains(voxel); })}) {
            QCOMPARE_LT((after.centroid - before.centroid).length(), 0.5F);
            QCOMPARE_LT(std::abs(after.voxels / before.voxels - 1), 0.12F);
        }
        if (spacingMm == 1) QVERIFY(proposal.voxels == truth.voxels);
    }

    void aModelSeesOnlyTheChannelThatItNames() {
        LabelMap truth({.size = {40, 40, 20}});
        addBall(truth, {20, 20, 10}, 8);
        const Image alone = imageOf(truth);
        Image both{.grid = truth.grid,
                   .channels = 2,
                   .voxels = uniformNoise(truth.voxels.size(), 1, 0, 7),
                   .channelNames = {"ADC", "T2"}};
        both.voxels.insert(both.voxels.end(), alone.voxels.begin(), alone.voxels.end());
        const std::unique_ptr<Segmenter> model = echo({2, 2, 2}, {{.name = "T2"}});
        QVERIFY(proposalOf(*model, both).voxels == proposalOf(*model, alone).voxels);
        const Region advice = adviceAt(*model, both, lesion.front(), {20, 20, 10});
        QVERIFY(advice.contains({26, 20, 10}) &&
                advice.inside == adviceAt(*model, alone, lesion.front(), {20, 20, 10}).inside);
    }

    void everyAxisOrderGivesOneProposal() {
        const Grid grid{.size = {21, 16, 9}, .spacingMm = {0.8, 1, 2.5}};
        const LabelMap truth = [&] {
            LabelMap balls(grid);
            addBall(balls, {14, 5, 3}, 5);
            addBall(balls, {0, 15, 8}, 4);
            return balls;
        }();
        const std::unique_ptr<Segmenter> model = echo({1.6, 1.3, 2});
        const LabelMap plain = proposalOf(*model, imageOf(truth));
        QCOMPARE(plain.at({14, 5, 3}), 7);
        for (int order = 0; order < 48; ++order) {
            const Storage storage(grid, order);
            QVERIFY(proposalOf(*model, imageOf(storage.stored(truth))).voxels == storage.stored(plain).voxels);
        }
    }

    void anAbsurdSamplingGridIsRefused() {
        QVERIFY_THROWS_EXCEPTION(
            Error, std::ignore = plannedSampling({.size = {64, 64, 64}, .spacingMm = {900, 900, 900}}, {}));
    }

    void piecesAre26Connected() {
        const Size3 size{9, 8, 7};
        const Box all{{}, {size.x, size.y, size.z}};
        for (unsigned seed = 0; seed < 20; ++seed) {
            std::vector<std::uint8_t> values = randomClasses(size.voxels(), seed, 8), expected = values;
            values[size.offset(4, 4, 3)] = 1;
            expected[size.offset(4, 4, 3)] = 0;
            Voxels piece{{4, 4, 3}};
            for (std::size_t next = 0; next < piece.size(); ++next)
                for (const VoxelIndex near : voxelsOf(Box::around(piece[next]).grown({1, 1, 1}).intersected(all)))
                    if (expected[all.offsetOf(near)] == 1) {
                        expected[all.offsetOf(near)] = 0;
                        piece.push_back(near);
                    }
            QCOMPARE(takePiece(values, size, {4, 4, 3}).size(), piece.size());
            QVERIFY(values == expected);
        }
    }

    void aFingerprintIsUpright() {
        const Grid grid{.size = {40, 30, 10}, .spacingMm = {0.5, 1, 2}};
        LabelMap truth(grid);
        addBall(truth, {20, 15, 5}, 6);
        truth.at({0, 0, 0}) = 7;
        const LabelMap stored = Storage(grid, 29).stored(truth);
        const Fingerprint print = fingerprintOf(imageOf(stored), stored, lesion);
        QVERIFY(print.spacingMm == grid.spacingMm && print.extentMm == (std::array<double, 3>{20, 30, 20}));
        QCOMPARE_LT(largestGap(print.pieceDiametersMm, std::vector{12}), 0.3);
        QCOMPARE(momentsOf(print.labelledValues).mean, 7.0);
    }

    void aBallIsAThirdAsThickAsItIsWide() {
        for (const Grid& grid : {Grid{.size = {41, 41, 41}}, Grid{.size = {41, 41, 21}, .spacingMm = {0.8, 1, 2}}}) {
            LabelMap truth(grid);
            addBall(truth, {20, 20, grid.size[2] / 2}, 15);
            const LabelShape shape = fingerprintOf(imageOf(truth), truth, lesion).shapes.at(0);
            QCOMPARE_LT(std::abs(shape.thicknessMm - 10), 0.5);
            QCOMPARE_LT(std::abs(shape.volumeMm3 / 14137 - 1), 0.03);
        }
    }

    void aLabelsShapeIsTheSameInAnyAxisOrder() {
        for (const Grid& grid : {Grid{.size = {31, 21, 9}, .spacingMm = {1, 0.9, 2}}, Grid{.size = {31, 21, 1}}}) {
            LabelMap truth(grid);
            addBall(truth, {15, 10, 0}, 12);
            const double thicknessMm = fingerprintOf(imageOf(truth), truth, lesion).shapes.at(0).thicknessMm;
            QCOMPARE_GT(thicknessMm, 5);
            for (int order = 0; order < 48; ++order) {
                const LabelMap stored = Storage(grid, order).stored(truth);
                QCOMPARE(fingerprintOf(imageOf(stored), stored, lesion).shapes.at(0).thicknessMm, thicknessMm);
            }
        }
    }

    void aSmallPieceThatIsUsualIsNoStray() {
        LabelMap truth({.size = {64, 32, 32}});
        addBall(truth, {15, 15, 15}, 11);
        addBall(truth, {55, 15, 15}, 3);
        const std::vector cases(3, fingerprintOf(imageOf(truth), truth, lesion));
        QCOMPARE(planFor(cases, lesion, budgets().front()).mostPieces.at(1), 2);
    }

    void aSmallLabelKeepsItsDetailBesideALargeOne() {
        QVERIFY(planForBalls({160}).refinements.empty());
        const Plan plan = planForBalls({160, 12, 150});
        QCOMPARE(plan.scales(), 2);
        QVERIFY(plan.scaleOf(1) == 0 && plan.scaleOf(2) == 1 && plan.scaleOf(3) == 0);
        QVERIFY(plan.spacingMm[0] > 3 && plan.refinements[0].spacingMm[0] < 1.2);
        VERIFY_HAS(plan.reason, "\"2\", at about 4 mm");
        QCOMPARE(planForBalls({160, 12, 70}).scales(), 3);
    }

    void whatTheUserGivesIsNotPlanned() {
        const Plan plan = planForBalls({160, 12}, {.spacingMm = {{2, 2, 3}}, .patch = Triple{32, 40, 16}});
        QVERIFY(plan.spacingMm == (std::array<double, 3>{2, 2, 3}) && plan.refinements.empty());
        QCOMPARE(plan.patch, (Size3{32, 40, 16}));
    }

    void onlyOrgansHaveASettledNumberOfPieces() {
        std::vector<Fingerprint> cases(4, abdomen({1, 1, 1}, 50));
        for (int index = 0; index < 4; ++index)
            cases[index].shapes = {ballShape(1, 100 + index), ballShape(2, 60, index == 0 ? 1 : 2),
                                   ballShape(3, 10 * (index + 1)), ballShape(4, 30, 5 + index)};
        QVERIFY(planFor(cases, numberedLabels(4), budgets().front()).mostPieces ==
                (std::map<int, int>{{1, 1}, {2, 2}}));
        cases.resize(2);
        QVERIFY(planFor(cases, numberedLabels(4), budgets().front()).mostPieces.empty());
    }

    void smallCasesKeepTheirOwnVoxels() {
        const Plan plan =
            planFor({{.spacingMm = {1, 1, 1}, .extentMm = {35, 50, 35}}}, numberedLabels(2), budgets().front());
        QVERIFY(plan.spacingMm == (std::array<double, 3>{1, 1, 1}));
        QVERIFY(plan.intensity == Intensity::PerScan && plan.architecture.classes == 3);
    }

    void thickSlicesAreNotResampledFiner() {
        for (const Budget& budget : budgets()) {
            const Plan plan = planFor({abdomen({0.7, 0.7, 10}, 100)}, lesion, budget);
            QCOMPARE(plan.spacingMm[2], 10.0);
            QVERIFY(plan.spacingMm[0] < 6 && plan.spacingMm[0] == plan.spacingMm[1]);
            QVERIFY(plan.patch.z < plan.patch.x && plan.patch.z <= 40);
            QVERIFY(plan.intensity == Intensity::Fixed && plan.centre == 100);
        }
    }

    void anyShapeGetsAPatchThatTheNetworkTakes() {
        for (const std::array<double, 3> extentMm :
             {std::array{1.0, 1.0, 1.0}, {500, 500, 1}, {3, 2000, 3}, {1e4, 1e4, 1e4}}) {
            const Plan plan = planFor({{.spacingMm = {1, 1, 1}, .extentMm = extentMm}}, lesion, budgets().front());
            for (int axis = 0; axis < 3; ++axis) QVERIFY(plan.patch[axis] >= 2 && plan.patch[axis] % 2 == 0);
            QCOMPARE_LT(plan.patch.voxels(), 1'000'000);
        }
    }

    void oneOddCaseDoesNotDecideThePlan() {
        const Fingerprint usual = abdomen({1, 1, 3}, 100);
        const Plan expected = planFor({usual}, lesion, budgets().front());
        for (int place = 0; place < 3; ++place) {
            std::vector<Fingerprint> cases(3, usual);
            cases[place] = {.spacingMm = {9, 9, 9}, .extentMm = {20, 20, 20}, .channels = 4};
            const Plan plan = planFor(cases, lesion, budgets().front());
            QVERIFY(plan.architecture == expected.architecture && plan.patch == expected.patch);
            QVERIFY(plan.spacingMm == expected.spacingMm && plan.intensity == expected.intensity);
        }
    }

    void aClickReachesFurtherInALargerPatch() {
        const auto reachOn = [](const Budget& budget) {
            return planFor({abdomen({1, 1, 1}, 100)}, lesion, budget).architecture.clickReach;
        };
        QCOMPARE(reachOn(budgets().front()), 8);
        QCOMPARE(reachOn(budgets().back()), 21);
        const Budget small{1e4, 16 * 16 * 16, {{8, 1, 1}, {16, 1, 0}}};
        const Plan plan = planFor({abdomen({1, 1, 1}, 100)}, lesion, small);
        QVERIFY(plan.architecture.clickReach == 8 && plan.patch == Size3(16, 16, 16) &&
                plan.architecture.levels == small.levels);
    }

    void aFewExtremeVoxelsLeaveTheNormalisationAlone() {
        const Image clean{.grid = {.size = {24, 24, 24}}, .voxels = uniformNoise(24 * 24 * 24, 1, 100, 700)};
        Image spoiled = clean;
        std::ranges::copy(std::array{32500.F, -32767.F, 1e9F, 32000.F}, spoiled.voxels.begin());
        for (const Intensity intensity : {Intensity::PerScan, Intensity::Nonzero}) {
            const auto prepared = [&](const Image& image, bool robust) {
                const Plan plan{
                    .architecture = foldedArchitecture(1, 2), .patch = {}, .intensity = intensity, .robust = robust};
                const NormalisedScan scan(image, plan, 1);
                const std::vector<float> values = scan.sampled(0, scan.grid());
                return std::vector(values.begin() + 4, values.end());
            };
            QCOMPARE_LT(largestGap(prepared(clean, true), prepared(clean, false)), 1e-5);
            QCOMPARE_LT(largestGap(prepared(spoiled, true), prepared(clean, true)), 0.01);
            QCOMPARE_GT(largestGap(prepared(spoiled, false), prepared(clean, false)), 1);  // As format 1 was trained.
        }
    }

    void smallLesionsGetAFinerGridAndLostOnesAreCounted() {
        LabelMap truth({.size = {64, 64, 32}, .spacingMm = {0.7, 0.7, 1}});
        for (const int diameterMm : {3, 4, 5}) addBall(truth, {20 * diameterMm - 48, 30, 15}, diameterMm / 2.0);
        const std::vector<std::uint8_t> classOf = classesByName(lesion, lesion);
        const auto lostAt = [&](const std::array<double, 3>& spacingMm) {
            const SamplingGrid sampling = SamplingGrid::over(truth.grid, spacingMm);
            return countLostPieces(truth, classOf, sampling, sampleClasses(truth, classOf, sampling, plannedTaps, 1));
        };
        const Plan forOrgans = planFor({abdomen(truth.grid.spacingMm, 100)}, lesion, budgets().front());
        const Plan forLesions = planFor({abdomen(truth.grid.spacingMm, 3)}, lesion, budgets().front());
        QCOMPARE_LT(forLesions.spacingMm[0], forOrgans.spacingMm[0] / 2);
        QCOMPARE(lostAt(forLesions.spacingMm), 0);
        QCOMPARE(lostAt({8, 8, 8}), 3);
    }
};

}  // namespace limn::learn::planning_test

LIMN_SUITE(limn::learn::planning_test, PlanningTest)
#include "PlanningTest.moc"
