#include <QTest>
#include <random>

#include "engine/learn/runtime/inference/NetworkSegmenter.h"
#include "engine/learn/runtime/inference/Proposal.h"
#include "engine/learn/runtime/model/Prepare.h"
#include "tests/Suite.h"
#include "tests/engine/learn/Echo.h"

namespace limn::learn::refinement_test {

using namespace limn::test;

Model refining(const std::array<double, 3>& coarseMm, const std::array<double, 3>& fineMm) {
    Model model = echoModel(coarseMm);
    model.plan.refinements = {{fineMm, {1}}};
    return model;
}

LabelMap ballsIn(const Grid& grid, const std::vector<std::pair<VoxelIndex, double>>& balls) {
    LabelMap truth(grid);
    for (const auto& [centre, radiusMm] : balls) addBall(truth, centre, radiusMm);
    return truth;
}

LabelMap proposedFor(const LabelMap& truth, const Model& model) {
    return proposalOf(*makePlannedSegmenter(model, {}), imageOf(truth));
}

std::shared_ptr<const Evidence> evidenceFor(const Image& scan, const Model& model) {
    return makePlannedSegmenter(model, {})->prepare(scan, {})->evidence({});
}

class RefinementTest : public QObject {
    Q_OBJECT

private slots:
    void aCloserLookGivesBackEveryVoxel() {
        // In the open, and cut by a face and by a corner.
        const LabelMap truth =
            ballsIn({.size = {90, 71, 62}}, {{{50, 30, 31}, 9.3}, {{2, 40, 8}, 8}, {{89, 70, 61}, 12}});
        QVERIFY(proposedFor(truth, echoModel({4, 4, 4})).voxels != truth.voxels);
        QVERIFY(proposedFor(truth, refining({4, 4, 4}, {1, 1, 1})).voxels == truth.voxels);
    }

    void workFollowsTheLabelsAndNotTheScan() {
        const auto pointsReadIn = [](int side) {
            const Image scan = imageOf(ballsIn({.size = {side, side, side}}, {{{30, 30, 30}, 9}}));
            Predictor predictor(refining({4, 4, 4}, {1, 1, 1}), {});
            const NormalisedScan normalised(scan, predictor.plan(), 1);
            std::size_t points = 0;
            std::ignore = propose(predictor, scan.grid, [&](int scale, const Box& box) {
                points += scale * box.voxelCount();
                const SamplingGrid whole = samplingAtScale(scan.grid, predictor.plan(), scale);
                return DeviceArray<std::int16_t>({}, normalised.quantised(whole.part(box)));
            });
            return points;
        };
        QCOMPARE(pointsReadIn(160), pointsReadIn(80));
        QVERIFY(pointsReadIn(80) > 18 * 18 * 18 && pointsReadIn(80) < 40 * 40 * 40);
    }

    void everyAxisOrderGivesOneProposal() {
        const Grid grid{.size = {51, 36, 19}, .spacingMm = {0.8, 1, 2.5}};
        const LabelMap truth = ballsIn(grid, {{{38, 8, 4}, 7}, {{0, 35, 18}, 9}});
        const Model model = refining({4, 4, 4}, {1.1, 1.3, 2});
        const LabelMap plain = proposedFor(truth, model);
        QVERIFY(plain.at({38, 8, 4}) == 7 && plain.at({0, 35, 18}) == 7);
        for (int order = 0; order < 48; ++order) {
            const Storage storage(grid, order);
            QVERIFY(proposedFor(storage.stored(truth), model).voxels == storage.stored(plain).voxels);
        }
    }

    void boxesHoldAllThatIsWantedAndLieApart() {
        std::mt19937 random(3);
        const Box bounds{{}, {60, 50, 12}};
        const Size3 least{16, 8, 16};
        for (int trial = 0; trial < 300; ++trial) {
            std::vector<Box> wanted(1 + trial % 6);
            for (Box& box : wanted)
                for (int axis = 0; axis < 3; ++axis) {
                    box.begin[axis] = static_cast<int>(random() % bounds.end[axis]);
                    box.end[axis] = std::min(bounds.end[axis], box.begin[axis] + 1 + static_cast<int>(random() % 20));
                }
            const std::vector<Box> boxes = boxesAround(wanted, least, bounds);
            for (const Box& box : wanted)
                QVERIFY(std::ranges::any_of(boxes, [&](const Box& one) { return one.intersected(box) == box; }));
            for (const Box& box : boxes) {
                QVERIFY(box.intersected(bounds) == box && box.extent(0) >= 16 && box.extent(1) >= 8);
                QCOMPARE(std::ranges::count_if(boxes, [&](const Box& one) { return !one.intersected(box).empty(); }),
                         1);
            }
        }
    }

    void aPieceTooManyIsLeftOutAndMarked_data() {
        QTest::addColumn<int>("at");
        QTest::addColumn<double>("radiusMm");
        QTest::addColumn<bool>("kept");
        QTest::newRow("small and far") << 75 << 6.0 << false;
        QTest::newRow("a rival") << 75 << 11.0 << true;
        QTest::newRow("broken off") << 42 << 6.0 << true;
    }
    void aPieceTooManyIsLeftOutAndMarked() {
        QFETCH(int, at);
        QFETCH(double, radiusMm);
        QFETCH(bool, kept);
        const Grid grid{.size = {96, 40, 40}};
        const LabelMap organ = ballsIn(grid, {{{20, 20, 20}, 12}});
        const LabelMap both = ballsIn(grid, {{{20, 20, 20}, 12}, {{at, 20, 20}, radiusMm}});
        Model model = echoModel({1, 1, 1});
        QVERIFY(proposedFor(both, model).voxels == both.voxels);
        model.plan.mostPieces = {{1, 1}};
        QVERIFY(proposedFor(both, model).voxels == (kept ? both : organ).voxels);
        const std::vector<UnsurePlace> places = evidenceFor(imageOf(both), model)->unsurePlaces();
        QCOMPARE(places.size(), kept ? 0U : 1U);
        if (!kept) QVERIFY(places[0].label == 7 && places[0].at == VoxelIndex(at, 20, 20));
    }

    void aDoubtfulPlaceIsMarkedInAnyAxisOrder() {
        const Grid grid{.size = {60, 40, 30}};
        const LabelMap truth = ballsIn(grid, {{{20, 20, 15}, 12}});
        LabelMap shades = truth;
        for (const VoxelIndex voxel : voxelsOf(Box::around({35, 22, 12}).grown({3, 3, 3}))) shades.at(voxel) = 3;
        QVERIFY(evidenceFor(imageOf(truth), echoModel({1, 1, 1}))->unsurePlaces().empty());
        for (const int order : {0, 13, 29, 47}) {
            const LabelMap stored = Storage(grid, order).stored(shades);
            const auto places = evidenceFor(imageOf(stored), echoModel({1, 1, 1}))->unsurePlaces();
            QCOMPARE(places.size(), 1U);
            QCOMPARE(stored.at(places[0].at), 3);
        }
    }

    void logOddsAreTheNetworksOwnAtTheFinestScale() {
        const LabelMap truth = ballsIn({.size = {80, 40, 40}}, {{{20, 20, 20}, 9.3}});
        const auto evidence = evidenceFor(imageOf(truth), refining({4, 4, 4}, {1, 1, 1}));
        const std::vector<float> odds = evidence->logOdds(7, {{80, 40, 40}});
        for (std::size_t at = 0; at < odds.size(); ++at)
            QCOMPARE_LT(std::abs(odds[at] - (truth.voxels[at] == 7 ? 6.F : -6.F)), 0.3F);
        QVERIFY(evidenceFor(imageOf(LabelMap(truth.grid)), echoModel({2, 2, 2}))->logOdds(7, {{1, 1, 1}}).empty());
    }
};

}  // namespace limn::learn::refinement_test

LIMN_SUITE(limn::learn::refinement_test, RefinementTest)
#include "RefinementTest.moc"
