#include <QTest>
#include <algorithm>
#include <future>
#include <set>

#include "engine/core/Error.h"
#include "engine/learn/families/limn/scenes/SceneSource.h"
#include "engine/learn/families/limn/scenes/Slices.h"
#include "engine/learn/families/limn/scenes/anatomy/Rendering.h"
#include "tests/Suite.h"
#include "tests/engine/core/Scenes.h"

namespace limn::learn::scene_source_test {

using Parts = std::vector<std::uint8_t>;

template <class ValueAt>
Anatomy anatomyOf(const Grid& grid, LabelScheme names, const ValueAt& valueAt) {
    Anatomy anatomy{"toys", "first", LabelMap(grid), std::move(names)};
    for (std::size_t at = 0; at < grid.voxelCount(); ++at) {
        const WorldPoint point = grid.pointAt(grid.voxelOf(at));
        anatomy.labels.voxels[at] =
            valueAt(Vec3{static_cast<float>(point.x), static_cast<float>(point.y), static_cast<float>(point.z)});
    }
    return anatomy;
}

const Grid cube{.size = {21, 21, 21}, .spacingMm = {3, 3, 3}, .origin = {-30, -30, -30}};

/// From the largest down: a liver, two vertebrae, and a vein inside the liver.
Anatomy trunk(const Grid& grid = cube) {
    return anatomyOf(grid, {{"liver", 5}, {"vertebrae_L1", 300}, {"vertebrae_L2", 2}, {"hepatic vein", 9}},
                     [](Vec3 at) {
                         if (const float away = (at - Vec3{-9, -6, 0}).length(); away < 17) return away < 5 ? 9 : 5;
                         if ((at - Vec3{15, 15, 12}).length() < 11) return 300;
                         return (at - Vec3{15, 15, -12}).length() < 10 ? 2 : 0;
                     });
}

Anatomy scannedTrunk() {
    Anatomy anatomy = trunk();
    anatomy.collection = "scans";
    anatomy.scan = Image{.grid = cube, .min = -1000, .max = 500};
    for (const LabelValue value : anatomy.labels.voxels)
        anatomy.scan->voxels.push_back(value == 0 ? -100 : (value == 5 || value == 9 ? 60 : 500));
    std::fill_n(anatomy.scan->voxels.begin(), 21 * 21, -1000);
    return anatomy;
}

Parts sorted(Parts parts) {
    std::ranges::sort(parts);
    return parts;
}

void checkPromises(const Scene& scene) {
    QCOMPARE(scene.parts.size(), scene.scan.grid.voxelCount());
    QCOMPARE(scene.scan.voxels.size(), scene.parts.size());
    QVERIFY(scene.parts.size() < 2'400'000);
    QVERIFY(std::ranges::all_of(scene.scan.voxels,
                                [&](float value) { return value >= scene.scan.min && value <= scene.scan.max; }));
    QVERIFY(scene.units == Units::Hounsfield || scene.scan.min >= 0);
    std::array<int, 256> counts{};
    for (const std::uint8_t part : scene.parts) ++counts[part];
    QCOMPARE(counts[255], 0);
    QVERIFY(!scene.subjects.empty());
    for (const Scene::Subject& subject : scene.subjects) {
        QVERIFY(subject.part != 0 && counts[subject.part] >= 12 && subject.weight > 0);
        Parts own = subject.contents;
        own.push_back(subject.part);
        QCOMPARE(std::set(own.begin(), own.end()).size(), own.size());
        QVERIFY(subject.whole.empty() ||
                (subject.whole.size() > own.size() && std::ranges::includes(sorted(subject.whole), sorted(own))));
    }
}

class SceneSourceTest : public QObject {
    Q_OBJECT

private slots:
    void readsTissueKindsFromNames() {
        using enum TissueKind;
        for (const auto& [name, kind] :
             std::initializer_list<std::pair<const char*, TissueKind>>{{"vertebrae_L1", Vertebra},
                                                                       {"Lumbar3", Vertebra},
                                                                       {"left_vertebral_artery", Artery},
                                                                       {"L5-L4-IntervertebralDisc", Disc},
                                                                       {"Pelvis", Bone},
                                                                       {"right_renal_pelvis", Fluid},
                                                                       {"Left-Hippocampus", Nucleus},
                                                                       {"hip_left", Bone},
                                                                       {"LeftParotid", Gland},
                                                                       {"masseter", Muscle},
                                                                       {"Mass", Tumour},
                                                                       {"Label 7", Unknown},
                                                                       {"", Unknown}})
            QVERIFY2(tissueKindOf(name) == kind, name);
    }

    void findsContentsAndWholes() {
        const Phantom phantom = phantomOf(trunk());
        QCOMPARE(phantom.parts[1].contents, Parts{4});
        QCOMPARE(sorted(phantom.parts[4].whole), (Parts{1, 4}));
        QCOMPARE(sorted(phantom.parts[3].whole), (Parts{2, 3}));
        QVERIFY(phantom.parts[1].weight > phantom.parts[4].weight);
    }

    void ignoresTheOrderOfAxes() {
        Grid turned = cube;
        turned.direction = {0, 0, 1, -1, 0, 0, 0, 1, 0};
        turned.origin.y = 30;
        QCOMPARE(phantomOf(trunk(turned)).partOf, phantomOf(trunk()).partOf);
    }

    void enlargesLabelsWithoutSteps() {
        const auto inBall = [](Vec3 at) { return at.length() < 20 ? 1 : 0; };
        const Anatomy ball = anatomyOf(cube, {}, inBall);
        const Phantom phantom = phantomOf(ball);
        const View view{.slicing = {.spacingMm = {1, 1, 1}}, .size = {51, 51, 51}, .centreMm = {30, 30, 30}};
        Random random(1);
        const SceneVolume volume =
            render(phantom, view, {std::vector<Appearance::Part>(phantom.parts.size())}, 0, random);
        const Grid fine{.size = {51, 51, 51}, .origin = {-25, -25, -25}};
        const LabelMap truth = anatomyOf(fine, {}, inBall).labels;
        int wrong = 0, wrongIfNearest = 0;
        for (std::size_t at = 0; at < fine.voxelCount(); ++at) {
            wrong += (volume.parts[at] == 1) != (truth.voxels[at] == 1);
            wrongIfNearest += ball.labels.at(*cube.voxelAt(fine.pointAt(fine.voxelOf(at)))) != truth.voxels[at];
        }
        QCOMPARE_LT(wrong, wrongIfNearest / 2);
    }

    void averagesPlanesIntoSlices() {
        const std::vector<float> planes{0, 3, 6, 9, 12, 15};
        QCOMPARE(averagedSlices(planes, {2, 1, 1}, 0, 3), (std::vector<float>{3, 12}));
        QCOMPARE(averagedSlices(planes, {2, 1, 1}, 2, 3), (std::vector<float>{6, 9}));
    }

    void addsAsMuchNoiseAsAsked() {
        for (int seed = 0; seed < 5; ++seed) {
            Random random(seed);
            std::vector<float> values(40 * 40 * 40);
            acquire(values, {40, 40, 40}, 2, Modality::Ct, 20, random);
            double squares = 0;
            // The outermost voxels have fewer neighbours to be averaged with.
            for (const VoxelIndex voxel : test::voxelsOf({{1, 1, 1}, {39, 39, 39}}))
                squares += std::pow(values[Size3{40, 40, 40}.offset(voxel.i, voxel.j, voxel.k)], 2);
            QCOMPARE_LT(std::abs(std::sqrt(squares / (38 * 38 * 38)) - 20), 0.5);
        }
    }

    void countsALesionAsPartOfItsHost() {
        std::vector<Scene::Subject> subjects{{1, 1, {}, {1, 2}}, {2, 1, {}, {1, 2}}, {3}};
        addContent(subjects, 1, 3);
        QCOMPARE(subjects[0].contents, Parts{3});
        QCOMPARE(subjects[1].contents, Parts{});
        QCOMPARE(subjects[1].whole, (Parts{1, 2, 3}));
        QCOMPARE(subjects[2].whole, (Parts{1, 3}));
    }

    void keepsItsPromises() {
        const SceneSource source({trunk(), scannedTrunk()}, {{"shapes", 0}});
        std::set<std::string> sources;
        std::set<Units> units;
        for (int seed = 0; seed < 24; ++seed) {
            const Scene scene = source.make(seed);
            checkPromises(scene);
            sources.insert(scene.source);
            units.insert(scene.units);
        }
        QCOMPARE(sources, (std::set<std::string>{"scans", "toys"}));
        QVERIFY(units.contains(Units::Hounsfield) && units.contains(Units::Magnitude));
    }

    void makesShapesWithoutAnatomies() {
        const Scene scene = SceneSource({}, {{"shapes", 0}}).make(1);
        QCOMPARE(scene.source, "shapes");
        checkPromises(scene);
    }

    void repeatsOnAnyThread() {
        const SceneSource source({trunk()}, {{"shapes", 0}});
        auto other = std::async(std::launch::async, [&] { return source.make(3); });
        const Scene here = source.make(3), there = other.get();
        QVERIFY(here.scan.voxels == there.scan.voxels && here.parts == there.parts);
        QVERIFY(here.scan.voxels != source.make(4).scan.voxels);
    }

    void poolsLabelsBeyondAByte() {
        const auto block = [](float mm) { return static_cast<int>(mm + 30) / 9; };
        const Anatomy blocks =
            anatomyOf(cube, {}, [&](Vec3 at) { return 1 + block(at.x) + 7 * block(at.y) + 49 * block(at.z); });
        const Scene scene = SceneSource({blocks}, {{"shapes", 0}}).make(0);
        QCOMPARE(scene.source, "toys");
        checkPromises(scene);
    }

    void refusesWhatGivesNothingToLearn() {
        QVERIFY_THROWS_EXCEPTION(Error, SceneSource({anatomyOf(cube, {}, [](Vec3) { return 0; })}, {}));
        QVERIFY_THROWS_EXCEPTION(Error, SceneSource({trunk()}, {{"toys", 0}, {"shapes", 0}}));
    }
};

}  // namespace limn::learn::scene_source_test

LIMN_SUITE(limn::learn::scene_source_test, SceneSourceTest)
#include "SceneSourceTest.moc"
