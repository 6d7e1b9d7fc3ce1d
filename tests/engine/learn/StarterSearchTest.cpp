// The starter's search for a structure, with a stand-in network that knows the truth.
#include <QTest>

#include <functional>

#include "engine/learn/families/limn/starter/Search.h"
#include "engine/learn/families/limn/starter/WeighEvidence.h"
#include "engine/learn/runtime/data/Random.h"
#include "tests/Suite.h"
#include "tests/engine/learn/Numbers.h"

namespace limn::learn::starter_search_test {

using namespace limn::test;

constexpr Size3 patch{48, 48, 48};
constexpr auto inputCount = static_cast<std::size_t>(Input::Count);

/// Above zero inside a shape, by the distance in millimetres.
using Depth = std::function<float(Vec3)>;

Depth ball(Vec3 centre, float radius) {
    return [=](Vec3 at) { return radius - (at - centre).length(); };
}

Depth rod(Vec3 from, Vec3 to, float radius) {
    return [=](Vec3 at) {
        const Vec3 along = to - from;
        return radius - (at - from - along * bounded((at - from).dot(along) / along.dot(along), 0, 1)).length();
    };
}

Depth both(const Depth& one, const Depth& other) {
    return [=](Vec3 at) { return greater(one(at), other(at)); };
}

/// A blank scan with even spacing, and a click on it.
struct Case {
    Case(int side, float spacing, Vec3 click)
        : mm(spacing),
          scan{.grid = {.size = {side, side, side}, .spacingMm = {mm, mm, mm}}},
          mask(scan.grid),
          query{scan, Units::Unknown, mask, 1} {
        scan.voxels.resize(scan.grid.voxelCount());
        for (int axis = 0; axis < 3; ++axis) query.anchor[axis] = static_cast<int>(click[axis] / mm);
        query.bounds = Box::around(query.anchor);
        query.strokes = {{{query.anchor}}};
    }

    [[nodiscard]] Vec3 placeOf(VoxelIndex voxel) const { return vec(voxel.i, voxel.j, voxel.k) * mm; }

    void believe(const Depth& ofStudy) {
        query.logOdds = [this, ofStudy](const Lattice& points) {
            std::vector<float> odds;
            forEachVoxel(Box{{}, {points.size[0], points.size[1], points.size[2]}}, [&](VoxelIndex point) {
                Vec3 at;
                for (int axis = 0; axis < 3; ++axis)
                    at[axis] = static_cast<float>(points.origin[axis] + point[axis] * points.step[axis]) * mm;
                odds.push_back(2 * ofStudy(at));
            });
            return odds;
        };
    }

    Region search(const Depth& best, Search::Settings settings = {patch}, const Depth& whole = {}) {
        // This network does not guess, so it needs none of the leniency that a first answer gets.
        if (!query.mends()) settings.leniency -= 0.5F;
        Search search(query, std::move(settings));
        while (const std::optional<SamplingGrid> window = search.next()) {
            const Size3 size = window->size;
            std::vector<float> inputs(inputCount * size.voxels()), logits(4 * size.voxels());
            search.writeInputs(*window, inputs);
            const Box points{{}, {size.x, size.y, size.z}};
            forEachVoxel(points, [&](VoxelIndex point) {
                Vec3 at;
                for (int axis = 0; axis < 3; ++axis)
                    at[axis] = static_cast<float>(window->position(axis, point[axis])) * mm;
                logits[size.voxels() + points.offsetOf(point)] = 2 * best(at);
                if (whole) logits[2 * size.voxels() + points.offsetOf(point)] = 2 * whole(at);
            });
            search.take(logits);
            stepsMm.push_back(search.placer().stepMm(*window));
        }
        return search.answer();
    }

    [[nodiscard]] double dice(const Region& found, const Depth& truth) const {
        double overlap = 0, mass = 0;
        forEachVoxel(scan.grid.bounds(), [&](VoxelIndex voxel) {
            const int right = truth(placeOf(voxel)) > 0 ? 1 : 0, given = found.contains(voxel) ? 1 : 0;
            overlap += right * given;
            mass += right + given;
        });
        return 2 * overlap / mass;
    }

    [[nodiscard]] std::vector<float> channel(Input input, const SamplingGrid& window) const {
        std::vector<float> inputs(inputCount * window.size.voxels());
        std::ignore = writeInputs(query, window, {}, 1, inputs);
        const auto first = inputs.begin() + static_cast<int>(input) * window.size.voxels();
        return {first, first + window.size.voxels()};
    }

    float mm;
    Image scan;
    LabelMap mask;
    Query query;
    std::vector<double> stepsMm;
};

class StarterSearchTest : public QObject {
    Q_OBJECT

private slots:
    void aBallOfAnySizeIsFoundFromAnywhereInside() {
        Random random(1);
        for (const float radius : {2.F, 7.F, 25.F, 60.F, 120.F}) {
            const float mm = std::max(0.7F, radius / 30);
            const Vec3 centre = Vec3{40, 40, 40} * mm + random.inCube(2 * mm);
            Case one(80, mm, centre + random.direction() * (0.7F * radius - mm));
            QCOMPARE_GT(one.dice(one.search(ball(centre, radius)), ball(centre, radius)), 0.95);
            QCOMPARE_LE(one.stepsMm.size(), 6U);
        }
    }

    void aThinBranchingVesselIsFollowedWithoutZoomingOut() {
        const Depth vessel =
            both(rod({100, 100, 10}, {100, 100, 130}, 3.5F),
                 both(rod({100, 100, 130}, {60, 100, 190}, 3.5F), rod({100, 100, 130}, {140, 100, 190}, 3.5F)));
        Case one(100, 2, {100, 100, 100});
        QCOMPARE_GT(one.dice(one.search(vessel), vessel), 0.9);
        QCOMPARE_LT(std::ranges::max(one.stepsMm), 3.0);
    }

    void aStructureWithoutEndTakesABoundedNumberOfWindows() {
        for (const Depth& endless : {rod({200, 200, -999}, {200, 200, 9999}, 6), ball({}, 9999)}) {
            Case one(100, 40, {200, 200, 2000});
            QVERIFY(one.search(endless).contains(one.query.anchor));
            QCOMPARE_LE(one.stepsMm.size(), 8U);
        }
    }

    void whatDoesNotTouchTheClickIsLeft() {
        const Depth clicked = ball({30, 40, 40}, 10);
        Case one(80, 1, {30, 40, 40});
        QCOMPARE_GT(one.dice(one.search(both(clicked, ball({58, 40, 40}, 10))), clicked), 0.98);
    }

    void aBoxFindsARingAroundItsEmptyCentre() {
        const Depth ring = [](Vec3 at) { return 5 - std::hypot(std::hypot(at.x - 40, at.y - 40) - 20, at.z - 40); };
        Case one(80, 1, {40, 40, 40});
        one.query.strokes.clear();
        one.query.bounds = {{14, 14, 40}, {67, 67, 41}};
        one.query.enclosure.emplace(one.query.bounds, true);
        one.query.encloses = true;
        const Region found = one.search(ring);
        QVERIFY(!found.contains({40, 40, 40}));
        QCOMPARE_GT(one.dice(found, ring), 0.95);
    }

    void aBoxInWhichTheNetworkSeesNothingChangesNothing() {
        Case one(40, 1, {20, 20, 20});
        one.query.strokes.clear();
        one.query.bounds = {{10, 10, 20}, {30, 30, 21}};
        one.query.enclosure.emplace(one.query.bounds, true);
        one.query.encloses = true;
        QCOMPARE(std::ranges::count(one.search(ball({2, 2, 2}, 4)).inside, 1), 0);
    }

    void anExcludeClickTakesTheLeakAndNoFilmFromTheRest() {
        const Depth organ = ball({30, 40, 40}, 20), leak = ball({58, 40, 40}, 12),
                    drawn = both(ball({30, 40, 40}, 20.4F), leak);
        Case one(80, 1, {62, 40, 40});
        forEachVoxel(one.scan.grid.bounds(),
                     [&](VoxelIndex at) { one.mask.at(at) = drawn(one.placeOf(at)) > 0 ? 1 : 0; });
        one.query.include = one.query.strokes[0].include = false;
        one.query.labelBox = {{10, 20, 20}, {71, 61, 61}};
        const Region taken = one.search(organ);
        QVERIFY(taken.contains({52, 40, 40}) && taken.contains({69, 40, 40}));
        forEachVoxel({{0, 0, 0}, {40, 80, 80}},
                     [&](VoxelIndex at) { QVERIFY(one.mask.at(at) == 0 || !taken.contains(at)); });
    }

    void aClickBesideTheOutlineDoesNotFollowAnUnsureNetworkFar() {
        const Depth drawn = ball({40, 40, 40}, 16);
        for (const bool include : {true, false}) {
            const auto changedBy = [&](int depth, bool weighs) {
                const Depth unsure = [&](Vec3 at) {
                    return (include ? 1.0F : -1.0F) * std::min(0.3F, ball({40, 40, 40}, 30)(at));
                };
                Case one(80, 1, vec(include ? 55 + depth : 56 - depth, 40, 40));
                forEachVoxel(one.scan.grid.bounds(),
                             [&](VoxelIndex at) { one.mask.at(at) = drawn(one.placeOf(at)) > 0 ? 1 : 0; });
                one.query.include = one.query.strokes[0].include = include;
                one.query.labelBox = {{25, 25, 25}, {56, 56, 56}};
                return one.search(unsure, {.patch = patch, .weighs = weighs}).contains({include ? 20 : 34, 40, 40});
            };
            QVERIFY(!changedBy(1, true));
            QVERIFY(changedBy(1, false));  // One of the other answers.
            QVERIFY(changedBy(8, true));
        }
    }

    void aWindowWithoutTheClickIsNotHeldBack() {
        Case one(80, 1, {5, 5, 5});
        one.query.labelBox = {{}, {80, 80, 80}};
        const SamplingGrid window{{8, 8, 8}, {40, 40, 40}};
        std::vector<std::uint8_t> labelled(window.size.voxels());
        labelled[1] = 1;
        const std::vector<float> unsure(labelled.size(), 0.5F);
        std::vector<float> margin = unsure;
        weighEvidence(one.query, window, labelled, margin);
        QCOMPARE(margin, unsure);
    }

    void aChangeLeavesNoCrumbsButSparesWhatTheNetworkIsSureOf() {
        const Depth drawn = ball({40, 40, 40}, 16), lesion = ball({40, 40, 50}, 4);
        const Depth unsure = [](Vec3 at) { return 0.3F * std::sin(at.x) * std::sin(at.y) * std::sin(at.z) - 0.2F; };
        Case one(80, 1, {40, 40, 36});
        forEachVoxel(one.scan.grid.bounds(),
                     [&](VoxelIndex at) { one.mask.at(at) = drawn(one.placeOf(at)) > 0 ? 1 : 0; });
        one.query.include = one.query.strokes[0].include = false;
        one.query.labelBox = {{25, 25, 25}, {56, 56, 56}};
        const Region taken = one.search(both(unsure, lesion));
        QVERIFY(!taken.contains({40, 40, 50}));
        forEachVoxel({{31, 31, 31}, {50, 50, 42}}, [&](VoxelIndex at) { QVERIFY(taken.contains(at)); });
    }

    void anotherMeaningPlacesItsOwnWindows() {
        const Depth lesion = ball({60, 120, 120}, 6), organ = ball({120, 120, 120}, 90);
        Case one(80, 3, {60, 120, 120});
        QCOMPARE_GT(one.dice(one.search(lesion, {.patch = patch, .output = Output::Whole}, organ), organ), 0.95);
        QCOMPARE_GT(one.dice(one.search(lesion, {.patch = patch, .leniency = 6}), ball({60, 120, 120}, 9)), 0.85);
    }

    void promptsAndMasksByHand() {
        Case one(20, 1, {10, 10, 10});
        const SamplingGrid window{{22, 20, 20}};
        const auto at = [&](Input input, int x, int y, int z) {
            return one.channel(input, window)[window.size.offset(x, y, z)];
        };
        one.mask.at({1, 1, 1}) = 1;
        one.mask.at({2, 1, 1}) = 7;
        one.query.strokes.insert(one.query.strokes.begin(), {{{2, 2, 2}, {3, 2, 2}}, false});
        one.query.enclosure.emplace(Box{{5, 5, 10}, {15, 10, 11}}, true);
        QCOMPARE(at(Input::Include, 14, 10, 10), 0.25F);
        QCOMPARE(at(Input::Exclude, 3, 2, 2), 1.F);
        QCOMPARE(at(Input::Exclude, 3, 8, 2), 0.0625F);
        QCOMPARE(at(Input::Newest, 10, 10, 16), 0.75F);
        QCOMPARE(at(Input::Box, 9, 7, 10), 0.95F);
        QCOMPARE(at(Input::Box, 5, 7, 10), 0.55F);
        QCOMPARE(at(Input::Box, 5, 7, 13), 0.55F * 0.375F);
        QCOMPARE(at(Input::Box, 4, 7, 10), -0.7F);
        QCOMPARE(at(Input::Lasso, 9, 7, 10), 0.F);
        QCOMPARE(std::pair(at(Input::Mask, 1, 1, 1), at(Input::Others, 1, 1, 1)), std::pair(1.F, 0.F));
        QCOMPARE(std::pair(at(Input::Mask, 2, 1, 1), at(Input::Others, 2, 1, 1)), std::pair(0.F, 1.F));
        QCOMPARE(at(Input::Others, 20, 1, 1), -1.F);
    }

    void aStudyModelsEvidenceDecidesWhereTheStarterIsUnsure() {
        const Depth organ = ball({40, 40, 40}, 14), withNeighbour = both(organ, ball({58, 40, 40}, 12));
        const Depth unsure = [&](Vec3 at) { return lesser(withNeighbour(at), greater(organ(at), 1)); };
        const auto diceWith = [&](const Depth& ofStudy) {
            Case one(80, 1, {38, 40, 40});
            one.believe(ofStudy);
            return one.dice(one.search(unsure), organ);
        };
        QCOMPARE_GT(diceWith(organ), 0.95);
        // A model that has missed the structure is as good as none.
        Case alone(80, 1, {38, 40, 40});
        const double without = alone.dice(alone.search(unsure), organ);
        QCOMPARE_LT(without, 0.85);
        QCOMPARE_LT(std::abs(diceWith([](Vec3 /*at*/) { return -20.F; }) - without), 0.01);
    }

    void aCorrectionIsAboutAsDeepAsItsClickUnlessTheStarterIsSure() {
        const Depth labelled = ball({40, 40, 40}, 15), wanted = ball({40, 40, 40}, 30);
        const auto reachWith = [&](float sureness) {
            Case one(80, 1, {57, 40, 40});
            forEachVoxel(one.scan.grid.bounds(),
                         [&](VoxelIndex at) { one.mask.at(at) = labelled(one.placeOf(at)) > 0; });
            one.query.labelBox = {{25, 25, 25}, {56, 56, 56}};
            one.believe(labelled);
            const Region found = one.search([&](Vec3 at) { return lesser(wanted(at), sureness); });
            int x = 57;
            while (found.contains({x + 1, 40, 40})) ++x;
            return x - 55;
        };
        QVERIFY(reachWith(1.5F) >= 3 && reachWith(1.5F) <= 7);
        QCOMPARE_GE(reachWith(4), 11);
    }

    void contrastsAreBlindToTheScansUnits() {
        Case one(16, 1, {8, 6, 5});
        const auto seen = [&](Input input, float gain, float offset) {
            one.scan.voxels = uniformNoise(one.scan.voxels.size(), 1, 0, 2);
            for (float& value : one.scan.voxels) value = value * gain + offset;
            return one.channel(input, {{16, 12, 10}});
        };
        for (const Input input : {Input::FineContrast, Input::CoarseContrast}) {
            QCOMPARE_LT(largestGap(seen(input, 30, -1000), seen(input, 1, 0)), 1e-3);
            QCOMPARE_LT(largestGap(seen(input, 1e6F, 3e6F), seen(input, 1, 0)), 1e-3);
            QCOMPARE_LT(largestGap(seen(input, 1e-6F, 0), seen(input, 1, 0)), 1e-3);
            QCOMPARE(largestGap(seen(input, 0, 1234), seen(input, 0, 0)), 0.0);
        }
        one.query.units = Units::Magnitude;
        QCOMPARE_LT(largestGap(seen(Input::Ratio, 1e6F, 0), seen(Input::Ratio, 1e-6F, 0)), 1e-3);
        QCOMPARE_GT(std::ranges::max(seen(Input::Ratio, 1, 0)), 0.3F);
    }
};

}  // namespace limn::learn::starter_search_test

LIMN_SUITE(limn::learn::starter_search_test, StarterSearchTest)
#include "StarterSearchTest.moc"
