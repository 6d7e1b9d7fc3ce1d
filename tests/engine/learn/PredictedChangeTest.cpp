// Which films a correction keeps, on a label that is a flat slab and a network that disagrees with it everywhere.
#include <QTest>

#include "engine/learn/runtime/inference/PredictedChange.h"
#include "tests/Suite.h"

namespace limn::learn::predicted_change_test {

constexpr int side = 32, surface = 12;
const SamplingGrid grid{{side, side, side}};

/// The points that change. `wrong` is the lump, its neck, and a film of some points on the whole slab. Including, the
/// label lacks them; excluding, it has them.
std::vector<VoxelIndex> changed(bool include, const Box& lump, int film, VoxelIndex click, const Box& neck = {}) {
    std::vector<float> margin;
    std::vector<std::uint8_t> labelled;
    forEachVoxel(grid.bounds(), [&](VoxelIndex at) {
        const bool slab = at.k < surface, wrong = at.k < surface + film || lump.contains(at) || neck.contains(at);
        margin.push_back((include ? wrong : slab) ? 5 : -5);
        labelled.push_back((include ? slab : wrong) ? 1 : 0);
    });
    const Aim aim{.scanSize = {side, side, side}, .include = include, .anchor = Size3{click.i, click.j, click.k}};
    const Field field = PredictedChange(aim, grid, margin, labelled).field();
    std::vector<VoxelIndex> points;
    forEachVoxel(grid.bounds(), [&](VoxelIndex at) {
        if (field.values[grid.bounds().offsetOf(at)] > 0) points.push_back(at);
    });
    return points;
}

class PredictedChangeTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() {
        QTest::addColumn<bool>("include");
        QTest::newRow("including") << true;
        QTest::newRow("excluding") << false;
    }

    void aClickInALumpTakesAllOfItAndNoFilmBeyondItsRim() {
        QFETCH_GLOBAL(const bool, include);
        const Box lump{{13, 13, surface}, {19, 19, surface + 6}};
        for (const int film : {0, 1, 2}) {
            const std::vector<VoxelIndex> points = changed(include, lump, film, {15, 15, surface + 2});
            QCOMPARE(std::ranges::count_if(points, [&](VoxelIndex at) { return lump.contains(at); }), 6 * 6 * 6);
            QVERIFY(std::ranges::all_of(points, [&](VoxelIndex at) { return lump.grown({1, 1, 0}).contains(at); }));
        }
    }

    void aThinSheetThatLeavesTheLabelIsNoFilm() {
        QFETCH_GLOBAL(const bool, include);
        const Box sheet{{15, 5, surface}, {16, 25, surface + 10}};
        QCOMPARE(changed(include, sheet, 0, {15, 15, surface + 5}).size(), sheet.voxelCount());
    }

    void aLumpKeepsTheThinNeckThatJoinsItToTheLabel() {
        QFETCH_GLOBAL(const bool, include);
        const Box lump{{13, 13, surface + 5}, {19, 19, surface + 11}}, neck{{15, 15, surface}, {16, 16, surface + 5}};
        QCOMPARE(changed(include, lump, 0, {15, 15, surface + 8}, neck).size(), lump.voxelCount() + neck.voxelCount());
    }

    void aClickOnAFilmTakesIt() {
        QFETCH_GLOBAL(const bool, include);
        QCOMPARE(changed(include, {}, 2, {15, 15, surface}).size(), 2U * side * side);
        // Of the thinnest, only the 49 points of a disc of radius 4.
        QCOMPARE(changed(include, {}, 1, {15, 15, surface}).size(), 49U);
    }
};

}  // namespace limn::learn::predicted_change_test

LIMN_SUITE(limn::learn::predicted_change_test, PredictedChangeTest)
#include "PredictedChangeTest.moc"
