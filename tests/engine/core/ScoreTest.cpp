#include <QTest>
#include <limits>
#include <tuple>

#include "engine/core/geometry/Orientation.h"
#include "engine/core/score/Evaluation.h"
#include "engine/core/score/SimulatedUser.h"
#include "engine/core/volume/DistanceTransform.h"
#include "tests/Suite.h"
#include "tests/engine/core/Scenes.h"

namespace limn::score_test {

using namespace limn::test;

const LabelScheme labels{{.name = "a", .value = 1}, {.name = "b", .value = 2}};
const Grid uneven{.size = {11, 9, 6}, .spacingMm = {0.75, 1.25, 2.5}};

/// Tries every pair of voxels.
std::optional<Seed> slowNextClick(const LabelMap& truth, const LabelMap& mask) {
    const Grid& grid = truth.grid;
    const Voxels padded = voxelsOf(grid.bounds().grown({1, 1, 1}));
    std::optional<Seed> best;
    double deepest = 0;
    for (const bool include : {true, false})
        for (const VoxelIndex voxel : voxelsOf(grid.bounds())) {
            const LabelMap &has = include ? truth : mask, &lacks = include ? mask : truth;
            const LabelValue label = has.at(voxel);
            if (label == 0 || lacks.at(voxel) == label) continue;
            double depth = std::numeric_limits<double>::infinity();
            for (const VoxelIndex other : padded)
                if (!grid.contains(other) || has.at(other) != label || lacks.at(other) == label)
                    depth = std::min(depth, squaredMm(voxel, other, grid));
            if (depth > deepest) best = Seed{voxel, label, include};
            deepest = std::max(deepest, depth);
        }
    return best;
}

class ScoreTest : public QObject {
    Q_OBJECT

private slots:
    void everyAxisOrderHasOneUprightGrid() {
        Grid oblique = uneven;
        oblique.origin = {10, -20, 30};
        const double half = std::sqrt(0.5);
        for (const std::array<double, 9>& direction :
             {uneven.direction, {0.8, -0.6, 0, 0.6, 0.8, 0, 0, 0, 1}, {half, -half, 0, half, half, 0, 0, 0, 1}}) {
            oblique.direction = direction;
            const Orientation plain(oblique);
            for (int order = 0; order < 48; ++order) {
                const Storage storage(oblique, order);
                const Orientation turned(storage.grid);
                const VoxelIndex voxel{2, 7, 1};
                QVERIFY(turned.uprightGrid().matches(plain.uprightGrid()));
                QVERIFY(turned.toUpright(storage.stored(voxel)) == plain.toUpright(voxel));
                QVERIFY(storage.grid.voxelAt(oblique.pointAt(voxel)) == storage.stored(voxel));
                QCOMPARE(turned.fileOffset(plain.toUpright(voxel)),
                         static_cast<std::ptrdiff_t>(storage.grid.offsetOf(storage.stored(voxel))));
            }
        }
    }

    void depthsAreExact() {
        Chance chance(1);
        for (const int oneHoleIn : {2, 20, 300, 1000000}) {
            Region region(uneven.bounds());
            for (auto& inside : region.inside) inside = chance.below(oneHoleIn) != 0 ? 1 : 0;
            const std::vector<float> depths = squaredDepths(region, uneven.spacingMm);
            const Voxels all = voxelsOf(region.box);
            for (const VoxelIndex voxel : all) {
                double expected = std::numeric_limits<double>::infinity();
                for (const VoxelIndex other : all)
                    if (!region.contains(other)) expected = std::min(expected, squaredMm(voxel, other, uneven));
                QCOMPARE(depths[region.box.offsetOf(voxel)], static_cast<float>(expected));
            }
        }
    }

    void scoresShiftedBars() {
        LabelMap truth(uneven), mask(uneven);
        fill(truth, {{0, 0, 0}, {1, 1, 3}}, 1);
        fill(mask, {{0, 0, 1}, {1, 1, 5}}, 1);
        const LabelScore score = scoreMask(truth, mask, labels)[0];
        QCOMPARE(*score.dice(), 4.0 / 7);
        // In slices of 2.5 mm, the truth lies 1, 0 and 0 from the mask, and the mask 0, 0, 1 and 2 from the truth.
        QCOMPARE(score.surface->meanMm, 2.5 * 4 / 7);
        QCOMPARE(score.surface->hd95Mm, 2.5 * 1.85);
    }

    void emptyLabelsAreCountedApart() {
        LabelMap empty(uneven), some(uneven);
        some.at({1, 1, 1}) = 1;
        ScoreSummary summary;
        summary.add(scoreMask(empty, empty, labels)[0]);
        summary.add(scoreMask(empty, some, labels)[0]);
        QVERIFY(!summary.dice() && !summary.surface() && !meanDice({summary}));
        summary.add(scoreMask(some, empty, labels)[0]);
        summary.add(scoreMask(some, some, labels)[0]);
        QCOMPARE(*summary.dice(), 0.5);
        QCOMPARE(summary.surface()->hd95Mm, 0.0);
        QVERIFY(summary.cases() == 2 && summary.missed() == 1 && summary.falseAlarms() == 1);
    }

    void userClicksTheDeepestErrorInEveryAxisOrder() {
        Chance chance(2);
        for (int order = 0; order < 48; ++order) {
            const LabelMap truth = chance.blobs(uneven, 3, 2), mask = chance.blobs(uneven, order % 4, 2);
            const Storage storage(uneven, order);
            const Seed expected = *slowNextClick(truth, mask);
            const Seed click = *nextClick(storage.stored(truth), storage.stored(mask), labels);
            QVERIFY(click.voxel == storage.stored(expected.voxel));
            QVERIFY(click.label == expected.label && click.include == expected.include);
            QVERIFY(!nextClick(truth, truth, labels));
        }
    }

    void evaluationCountsClicksPerCaseAndFollowsTheProposal() {
        const auto image = std::make_shared<const Image>(Image{.grid = uneven});
        LabelMap truth(uneven);
        const Box large{{0, 0, 0}, {6, 9, 6}}, small{{8, 0, 0}, {10, 2, 1}};
        fill(truth, large, 1);
        fill(truth, small, 2);
        const auto load = [&](const std::filesystem::path& file) {
            auto model = std::make_unique<StubModel>();
            model->advise = [&](const PromptRequest& asked) { return filled(asked.prompt.label == 1 ? large : small); };
            if (file == "own") model->about.labels = {{.name = "A", .value = 9}};
            if (file == "unnamed") model->about.labels = {{.name = "label 1", .value = 1}};
            model->proposal = [&, value = static_cast<LabelValue>(file == "own" ? 9 : 1)](const Image& on) {
                LabelMap mask(on.grid);
                fill(mask, large, value);
                return mask;
            };
            return model;
        };
        const auto means = [&](const char* chosen) {
            Models models(load, "starter", chosen);
            Evaluation evaluation(models, labels, {5, 0, 1});
            evaluation.addCase(image, {truth, {}});
            std::vector<double> dice;
            for (const Evaluation::Row& row : evaluation.rows()) dice.push_back(*meanDice(row.labels));
            return dice;
        };
        QVERIFY(means("") == std::vector({0.0, 0.5, 1.0}));
        QVERIFY(means("own") == std::vector({0.5, 1.0, 1.0}));
        QVERIFY(means("unnamed") == means("own"));
    }
};

}  // namespace limn::score_test

LIMN_SUITE(limn::score_test, ScoreTest)
#include "ScoreTest.moc"
