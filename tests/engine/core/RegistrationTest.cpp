#include <random>

#include "engine/core/Error.h"
#include "engine/core/registration/RegistrationJson.h"
#include "engine/core/registration/Warp.h"
#include "tests/Suite.h"

namespace limn::registration_test {

bool isAt(WorldPoint a, WorldPoint b, double withinMm = 1e-4) {
    return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z) < withinMm;
}

/// Adds 0 to x at x = 0, and `by` from x = 10 on.
Registration stretching(float by) { return {{}, DisplacementField{{{2, 1, 1}, {10, 1, 1}}, {0, by, 0, 0, 0, 0}}}; }

Spans ball(const Grid& grid, WorldPoint centre, double radiusMm) {
    Spans spans;
    forEachVoxel(grid.bounds(), [&](VoxelIndex voxel) {
        if (isAt(grid.pointAt(voxel), centre, radiusMm)) append(spans, Span::of(voxel, grid));
    });
    return spans;
}

class RegistrationTest : public QObject {
    Q_OBJECT

private slots:
    void aNudgeTurnsTheMovingScanAndThenShiftsIt() {
        QVERIFY(isAt(Registration()({1, 2, 3}), {1, 2, 3}));
        // What was shown at (11, 0, 0) turns to (10, 1, 0), and is then shown 5 mm higher.
        const Nudge nudge{.shiftMm = {0, 0, 5}, .degrees = {0, 0, 90}, .centre = {10, 0, 0}};
        QVERIFY(isAt(Registration().nudged(nudge)({10, 1, 5}), {11, 0, 0}));
        QVERIFY(isAt(stretching(4).nudged(nudge)({10, 1, 5}), {15, 0, 0}));
        QVERIFY(isAt(stretching(4).nudged(nudge)({10, -5, 5}), {7, 0, 0}));
        QCOMPARE(std::lround(Registration().nudged(nudge).affine.degrees()), 90);
    }

    void onlyAnAffineHasAnInverse() {
        const Registration sheared{{{2, 1, 0, 5, 0, 1, 0.5, -3, 0.25, 0, 4, 1}}};
        QVERIFY(isAt(sheared({1, 2, 3}), {9, 0.5, 13.25}));
        QVERIFY(isAt((*sheared.inverse())({9, 0.5, 13.25}), {1, 2, 3}));
        QVERIFY(!stretching(1).inverse());
    }

    void aFoldHasANegativeJacobian() {
        QCOMPARE(stretching(-5).leastJacobian(), 0.5);
        QCOMPARE(stretching(-15).leastJacobian(), -0.5);
    }

    void thinningKeepsALinearField() {
        const DisplacementField fine = stretching(4).field->on({{21, 9, 9}, {0.5, 1, 1}});
        const Registration thin{{}, fine.thinned(100)};
        QVERIFY(thin.field->grid.voxelCount() <= 100);
        QVERIFY(isAt(thin({7.5, 3, 3}), {10.5, 3, 3}));
    }

    void survivesJson() {
        const Registration first = stretching(4.321F).nudged({{1, 2, 3}, {10, 20, 30}, {4, 5, 6}});
        const Registration again = registrationFrom(parseJson(dumpJson(toJson(first))));
        QCOMPARE(again.affine, first.affine);
        QVERIFY(isAt(again({7, 5, 3}), first({7, 5, 3}), 0.005));
        QCOMPARE(dumpJson(toJson({})), R"({"matrix":[1.0,0.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0,0.0,1.0,0.0]})");
    }

    void refusesBadJson_data() {
        QTest::addColumn<QString>("text");
        const QString identity = R"("matrix":[1,0,0,0,0,1,0,0,0,0,1,0])";
        const auto field = [&](const char* rest) { return "{" + identity + R"(,"field":{)" + identity + rest + "}}"; };
        QTest::newRow("no object") << "[1]";
        QTest::newRow("short") << R"({"matrix":[1,0,0]})";
        QTest::newRow("words") << R"({"matrix":[1,0,0,0,0,1,0,0,0,0,1,"0"]})";
        QTest::newRow("flat") << R"({"matrix":[1,0,0,0,0,1,0,0,0,0,0,0]})";
        QTest::newRow("field of another kind") << "{" + identity + R"(,"field":3})";
        QTest::newRow("too few values") << field(R"(,"size":[1,1,2],"hundredths":[0,0,0])");
        QTest::newRow("no nodes") << field(R"(,"size":[0,1,1],"hundredths":[])");
        QTest::newRow("too many nodes") << field(R"(,"size":[65536,65536,1],"hundredths":[])");
        QTest::newRow("too far") << field(R"(,"size":[1,1,1],"hundredths":[0,0,1e30])");
    }
    void refusesBadJson() {
        QFETCH(const QString, text);
        const Json json = parseJson(text.toStdString());
        QVERIFY_THROWS_EXCEPTION(Error, (void)registrationFrom(json));
    }

    void resamplesEachChannelAndMarksWhatItDoesNotReach() {
        const Image moving{.grid = {{3, 1, 1}}, .channels = 2, .voxels = {10, 20, 40, 1, 2, 3}, .min = 1, .max = 40};
        const Image image = resampled(moving, {{3, 1, 1}}, {Affine::shift({0.75, 0, 0})});
        QCOMPARE(image.voxels, (std::vector<float>{17.5, 35, 1, 1.75, 2.75, 1}));
        QCOMPARE(image.unmeasured, (Spans{{0, 2, 3}}));
        QVERIFY_THROWS_EXCEPTION(Error, (void)resampled(moving, moving.grid, {Affine::shift({9, 0, 0})}));
    }

    void carriesABoxWhole() {
        const Grid grid{{30, 12, 12}};
        const auto box = [&](int begin, int end) { return spansOf(Box{{begin, 0, 3}, {end, 6, 8}}, grid); };
        QCOMPARE(carried(box(4, 9), grid, grid, {}), box(4, 9));
        QCOMPARE(carried(box(4, 9), grid, grid, {Affine::shift({3, 0, 0})}), box(1, 6));
        QCOMPARE(carried(box(4, 9), grid, grid, {Affine::shift({0.5, 0, 0})}), box(3, 8));
        QCOMPARE(carried(box(22, 27), grid, grid, stretching(8)), box(14, 19));
        QVERIFY(carried(box(4, 9), grid, grid, {Affine::shift({50, 0, 0})}).empty());
    }

    void keepsTheVolumeBetweenUnlikeGrids() {
        const Grid fine{{40, 40, 40}, {1, 1, 1}, {-20, -20, -20}}, coarse{{12, 12, 16}, {4, 4, 3}, {-22, -22, -22}};
        std::mt19937 random(1);
        std::uniform_real_distribution<double> any(-2, 2);
        for (const double radiusMm : {3.0, 6.0, 12.0})
            for (const auto& [from, onto] : {std::pair(fine, coarse), std::pair(coarse, fine)}) {
                const Nudge nudge{{any(random), any(random), any(random)}, {10 * any(random), 10 * any(random), 0}};
                const Spans before = ball(from, {1, 1, 0}, radiusMm);
                const Spans after = carried(before, from, onto, Registration().nudged(nudge));
                const double wanted = voxelCount(before) * from.voxelVolumeMm3() / onto.voxelVolumeMm3();
                QVERIFY(std::abs(voxelCount(after) - wanted) <= 0.6 + 0.01 * wanted);
            }
    }

    void smoothsTheStepsOfThickSlices() {
        const Grid fine{{40, 40, 40}, {1, 1, 1}, {-20, -20, -20}}, thick{{40, 40, 9}, {1, 1, 5}, {-20, -20, -20}};
        const Grid coarse{{11, 11, 11}, {4, 4, 4}, {-20, -20, -20}};
        const Spans truth = ball(fine, {}, 15);
        const auto wrong = [&](const Spans& spans) {
            return voxelCount(without(spans, truth)) + voxelCount(without(truth, spans));
        };
        for (const Grid& from : {thick, coarse}) {
            const Spans drawn = ball(from, {}, 15);
            Spans nearest;
            forEachVoxel(fine.bounds(), [&](VoxelIndex voxel) {
                if (contains(drawn, *from.voxelAt(fine.pointAt(voxel)), from)) append(nearest, Span::of(voxel, fine));
            });
            QCOMPARE_LE(wrong(carried(drawn, from, fine, {})), wrong(nearest));
        }
    }

    void carriesALesionWithoutVisitingTheScan() {
        const Grid vast{{30000, 30000, 30000}};
        const Spans lesion = spansOf(Box{{500, 500, 500}, {503, 503, 503}}, vast);
        QCOMPARE(voxelCount(carried(lesion, vast, vast, stretching(4).nudged({{}, {0, 0, 5}}))), 27U);
    }
};

}  // namespace limn::registration_test

LIMN_SUITE(limn::registration_test, RegistrationTest)
#include "RegistrationTest.moc"
