// The simulated user and the loss that the starter learns from, and what becomes of an earlier starter.
#include <QTemporaryDir>
#include <QTest>

#include <set>

#include "engine/core/segmenter/ClickRules.h"
#include "engine/learn/Families.h"
#include "engine/learn/Learn.h"
#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/families/limn/simulation/SimulatedUser.h"
#include "engine/learn/families/limn/simulation/WindowLoss.h"
#include "engine/learn/runtime/model/ModelFile.h"
#include "engine/learn/training/planner/FineTuning.h"
#include "tests/Suite.h"
#include "tests/engine/learn/Numbers.h"

namespace limn::learn::starter_training_test {

using namespace limn::test;

constexpr auto inputCount = static_cast<std::size_t>(Input::Count);

/// A bright ball, part 1, beside a darker one.
std::shared_ptr<Scene> twoBalls() {
    auto scene = std::make_shared<Scene>(Scene{.scan = {.grid = {.size = {40, 36, 20}, .spacingMm = {1, 1, 2}}}});
    forEachVoxel(scene->scan.grid.bounds(), [&](VoxelIndex at) {
        const auto within = [&](int x, float radius) {
            return vec(at.i - x, at.j - 18, 2 * at.k - 20).length() < radius;
        };
        scene->parts.push_back(within(15, 10) ? 1 : (within(30, 6) ? 2 : 0));
        scene->scan.voxels.push_back(std::array{0.F, 100.F, 40.F}[scene->parts.back()]);
    });
    scene->subjects = {{1, 1}, {2, 0}};
    return scene;
}

/// A class-agnostic model with the inputs and outputs that those of release 0.1 have.
Model pointsOnlyStarter() {
    Model model{{.recipe = "starter"},
                {.architecture = foldedArchitecture(2, 2, {{8, 1, 1}, {16, 1, 0}}),
                 .patch = {48, 48, 48},
                 .intensity = Intensity::Relative},
                {}};
    model.weights.resize(model.plan.architecture.parameterCount());
    return model;
}

class StarterTrainingTest : public QObject {
    Q_OBJECT

private slots:
    void everyPromptPointsAtAnErrorAndEveryKindOccurs() {
        const auto scene = twoBalls();
        std::set<std::string> kinds;
        for (int seed = 0; seed < 300; ++seed) {
            Random random(seed);
            const Task task(scene, 0.4F, random);
            Query query{scene->scan, Units::Unknown, task.mask, Task::label};
            if (!drawPrompt(task, query, true, random)) continue;
            QVERIFY(task.isWrong(query.anchor) && query.include == task.belongs(query.anchor));
            QCOMPARE(query.bounds, query.bounds.intersected(task.grid().bounds()));
            kinds.insert(query.include ? "include" : "exclude");
            if (!query.encloses) {
                for (const VoxelIndex voxel : query.strokes.at(0).voxels) QCOMPARE(task.belongs(voxel), query.include);
                kinds.insert(query.bounds.voxelCount() == 1 ? "click" : "scribble");
                continue;
            }
            const Enclosure& drawn = query.enclosure.value();
            QVERIFY(drawn.bounds().grown({1, 1, 1}).contains(query.anchor));
            QVERIFY(!drawn.isLasso() || drawn.heightAt(query.anchor) >= 0.5F);
            const std::array extents{query.bounds.extent(0), query.bounds.extent(1), query.bounds.extent(2)};
            kinds.insert((drawn.isLasso() ? "lasso " : "box ") +
                         std::to_string(std::ranges::find(extents, 1) - extents.begin()));
        }
        QCOMPARE(kinds, (std::set<std::string>{"include", "exclude", "click", "scribble", "box 0", "box 1", "box 2",
                                               "box 3", "lasso 0", "lasso 1", "lasso 2"}));
    }

    void theTruthOfAWindowByHand() {
        const Scene scene{.scan = {.grid = {.size = {4, 1, 1}}}, .parts = {0, 1, 2, 2}};
        std::array<PartSet, 3> meanings{};
        meanings[0][1] = meanings[1][1] = meanings[1][2] = meanings[2][2] = true;
        const WindowTruth truth = truthOn({{5, 1, 1}, {-0.625, 0, 0}, {1, 1, 1}}, scene, meanings);
        QCOMPARE(truth.counts, (std::vector<float>{0, 1, 1, 1, 1}));
        QCOMPARE(truth.shares[0], (std::vector<float>{0, 0.25F, 0.75F, 0, 0}));
        QCOMPARE(truth.shares[1], (std::vector<float>{0, 0.25F, 1, 1, 1}));
        QCOMPARE(truth.shares[2], (std::vector<float>{0, 0, 0.25F, 1, 1}));
    }

    void theGradientIsTheSlopeOfTheLoss() {
        constexpr std::size_t count = 24;
        const auto binary = [](unsigned seed) {
            const std::vector<std::uint8_t> classes = randomClasses(count, seed, 2);
            return std::vector<float>(classes.begin(), classes.end());
        };
        WindowTruth truth{{uniformNoise(count, 1, 0, 1), binary(2), binary(3)}, std::vector<float>(count, 1)};
        truth.counts[5] = 0;
        std::vector<float> inputs = uniformNoise(inputCount * count, 4, 0, 1);
        std::ranges::copy(binary(5), inputs.begin() + static_cast<int>(Input::Mask) * count);
        const std::vector<float> logits = uniformNoise(4 * count, 6, -3, 3);
        for (const bool include : {true, false}) {
            std::vector<float> gradient = logits;
            std::ignore = turnIntoGradient(gradient, inputs, truth, include, 4, 3);
            for (std::size_t at = 0; at < logits.size(); ++at) {
                const auto lossWith = [&](float change) {
                    std::vector<float> changed = logits;
                    changed[at] += change;
                    return turnIntoGradient(changed, inputs, truth, include, 4, 1);
                };
                QCOMPARE_LT(std::abs(gradient[at] / 3 - (lossWith(0.02F) - lossWith(-0.02F)) / 0.04), 2e-4);
            }
        }
    }

    void samplesRepeatWhateverTheThreads() {
        Recipe recipe = builtInRecipe("starter");
        recipe.batch = 1;
        const Plan plan = recipe.generator->plan();
        const auto lossesOn = [&](int threads) {
            const auto stream = recipe.generator->samples(plan, recipe, {}, threads, 7);
            StageClock clock({});
            std::vector<float> inputs(inputCount * plan.patch.voxels());
            std::vector<double> losses;
            for (int step = 0; step < 8; ++step) {
                stream->writeBatch(inputs, clock);
                std::vector<float> logits(inputs.begin(), inputs.begin() + 4 * plan.patch.voxels());
                losses.push_back(stream->turnLogitsIntoGradient(logits, 1, clock));
            }
            return losses;
        };
        QCOMPARE(largestGap(lossesOn(1), lossesOn(2)), 0.0);
    }

    void aNewStarterBeginsAsItsPointsOnlyParentEnds() {
        Model parent = pointsOnlyStarter(), child = parent;
        parent.weights = uniformNoise(parent.weights.size(), 1, -0.1F, 0.1F);
        child.plan.architecture.prompts = &starterPrompts;
        child.weights = child.plan.architecture.randomWeights(2);
        inheritWeights(child, parent);
        const Size3 size{8, 8, 8};
        const std::vector<float> inputs = uniformNoise(inputCount * size.voxels(), 3);
        std::vector<float> expected = Predictor(parent, {}).logitsOf(size, inputs);
        const std::vector<float> structure(expected.begin() + size.voxels(), expected.end());
        for (int copy = 0; copy < 2; ++copy) expected.insert(expected.end(), structure.begin(), structure.end());
        QCOMPARE_LT(largestGap(Predictor(child, {}).logitsOf(size, inputs), expected), 0.02);
    }

    void aPointsOnlyStarterAnswersEveryKindOfPrompt() {
        // By hand: the structure is whatever is not much darker than what lies under the include points.
        Model model = pointsOnlyStarter();
        const Layer shortcut = model.plan.architecture.layers().back();
        for (int corner = 0; corner < 8; ++corner) {
            model.weights[shortcut.weightAt + (8 + corner) * shortcut.in + 8 + corner] = 10;
            model.weights[shortcut.biasAt + 8 + corner] = 6;
        }
        const QTemporaryDir folder;
        const std::filesystem::path file = folder.filePath("starter.safetensors").toStdString();
        writeModel(file, model);
        const auto segmenter = loadModel(file, {});
        QCOMPARE(segmenter->capabilities().answers, 1);

        const auto scene = twoBalls();
        const auto session = segmenter->prepare(scene->scan, {});
        for (const Prompt& prompt : std::vector<Prompt>{
                 {PromptKind::Click, 1, true, {{15, 18, 10}}},
                 {PromptKind::Scribble, 1, true, {{12, 18, 10}, {18, 18, 10}}},
                 {PromptKind::Box, 1, true, {{3, 6, 10}, {27, 30, 10}}},
                 {PromptKind::Lasso, 1, true, {{15, 2, 10}, {31, 18, 10}, {15, 34, 10}, {0, 18, 10}}}}) {
            Draft draft{LabelMap(scene->scan.grid)};
            draft.push(planPrompt(draft, {{"ball", 1}}, prompt, *session).edit);
            std::size_t wrong = 0;
            for (std::size_t at = 0; at < scene->parts.size(); ++at)
                wrong += (scene->parts[at] == 1) != (draft.mask().voxels[at] == 1) ? 1 : 0;
            QCOMPARE_LT(wrong, 300U);  // The ball has about 2,090 voxels.
        }
    }
};

}  // namespace limn::learn::starter_training_test

LIMN_SUITE(limn::learn::starter_training_test, StarterTrainingTest)
#include "StarterTrainingTest.moc"
