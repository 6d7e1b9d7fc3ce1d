// The branches that only a GPU takes, on a stand-in that counts and fails.
#include <QTemporaryDir>
#include <QTest>

#include "engine/core/platform/Process.h"
#include "engine/core/score/Scores.h"
#include "engine/learn/Families.h"
#include "engine/learn/Learn.h"
#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/families/monai/deepedit/DeepEdit.h"
#include "engine/learn/families/monai/networks/Networks.h"
#include "engine/learn/runtime/ChooseDevice.h"
#include "engine/learn/runtime/data/Random.h"
#include "engine/learn/runtime/inference/CheckedNetwork.h"
#include "engine/learn/runtime/model/Inputs.h"
#include "engine/learn/training/Trainer.h"
#include "engine/learn/training/optimisation/Optimiser.h"
#include "tests/Suite.h"
#include "tests/engine/core/EngineRig.h"
#include "tests/gpu/stand-in/Ballast.h"
#include "tests/gpu/stand-in/ScaledBudget.h"
#include "tests/gpu/stand-in/StandInGpu.h"

namespace limn::learn::gpu_path_test {

using namespace limn::test;

using Path = std::filesystem::path;
using Fault = StandInGpu::Fault;

const Device cpu{.threads = 1, .name = "CPU"};

Path starter() { return executablePath().parent_path().parent_path() / "share/limn/starter.safetensors"; }

/// A bright ellipsoid, with radii that are these shares of the scan's sides.
LabelledImage egg(std::array<int, 3> size, Vec3 radii = {0.2F, 0.2F, 0.2F}, float noise = 0, int seed = 0) {
    const Grid grid{.size = size};
    LabelledImage made{{.grid = grid, .max = 9}, LabelMap(grid)};
    for (std::size_t at = 0; at < grid.voxelCount(); ++at) {
        Vec3 place;
        for (int axis = 0; axis < 3; ++axis)
            place[axis] = (grid.voxelOf(at)[axis] / static_cast<float>(size[axis]) - 0.5F - 0.04F * seed) / radii[axis];
        made.truth.voxels[at] = place.length() < 1 ? 1 : 0;
        made.image.voxels.push_back(4.F + 3.F * made.truth.voxels[at] + noise * randomNormal(seed, at));
    }
    return made;
}

/// Weights set by hand: the first label wins where the image is above its mean, and the others nowhere.
Model thresholdModel(int labelCount, Size3 patch, bool resized = false) {
    Model model{{},
                {.architecture = foldedArchitecture(1, labelCount + 1, {{8, 1, 1}, {16, 1, 0}}),
                 .patch = patch,
                 .resized = resized},
                {}};
    model.plan.spacingMm = {2, 2, 2};
    for (int value = 1; value <= labelCount; ++value)
        model.info.labels.push_back({"label " + std::to_string(value), static_cast<LabelValue>(value)});
    model.weights.resize(model.plan.architecture.parameterCount());
    const Layer shortcut = model.plan.architecture.layers().back();
    for (int corner = 0; corner < 8; ++corner) {
        model.weights[shortcut.weightAt + (8 + corner) * shortcut.in + corner] = 4;
        model.weights[shortcut.biasAt + 8 + corner] = -6;
    }
    return model;
}

Region clickOn(Segmenter& model, const Image& image) {
    const std::array<int, 3> size = image.grid.size;
    return adviceAt(model, image, {"label 1", 1}, {size[0] / 2, size[1] / 2, size[2] / 2});
}

double diceOf(const LabelMap& found, const LabelMap& truth) { return *scoreMask(truth, found, {{"", 1}})[0].dice(); }

double diceOf(const Region& advice, const LabelMap& truth) {
    LabelMap found(truth.grid);
    for (std::size_t at = 0; at < found.voxels.size(); ++at)
        if (const VoxelIndex voxel = truth.grid.voxelOf(at); advice.box.contains(voxel))
            found.voxels[at] = advice.inside[advice.box.offsetOf(voxel)];
    return diceOf(found, truth);
}

TrainingJob jobOn(const Device& device, int side, std::vector<std::string>& warnings) {
    TrainingJob job{.recipe = builtInRecipe("study"),
                    .parts = allParts(),
                    .device = device,
                    .labels = {{"egg", 1}},
                    .cases = {{"0", {}, {}}, {"2", {}, {}}, {"1", {}, {}, true}},
                    .epochs = 1};
    job.source.load = [side](const TrainingCase& item) {
        return egg({side, side, side}, {0.2F, 0.3F, 0.25F}, 1, std::stoi(item.id));
    };
    job.warn = [&warnings](const std::string& warning) { warnings.push_back(warning); };
    job.proceed = [](double /*share*/) { return true; };
    job.budget = scaledBudget(side);
    return job;
}

class GpuPathTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    Path saved(const Model& model) {
        const Path file = folder_.filePath("model.safetensors").toStdString();
        writeModel(file, model);
        return file;
    }

private slots:
    void onlyLabelsComeBack_data() {
        QTest::addColumn<int>("labels");
        QTest::addColumn<bool>("resized");
        QTest::newRow("one label") << 1 << false;
        QTest::newRow("104 labels") << 104 << false;
        QTest::newRow("104 labels, the whole scan in one window") << 104 << true;
    }
    void onlyLabelsComeBack() {
        QFETCH(int, labels);
        QFETCH(bool, resized);
        StandInGpu gpu;
        const Size3 window{32, 32, 32};
        const LabelledImage scan = egg({64, 64, 64});  // Eight voxels for each of the window's.
        const Path file = saved(thresholdModel(labels, window, resized));
        const auto model = loadModel(file, gpu.device()), onCpu = loadModel(file, cpu);
        gpu.takeCounts();

        const LabelMap proposal = proposalOf(*model, scan.image);
        QCOMPARE_LT(gpu.takeCounts().downloadedBytes, resized ? window.voxels() / 2 : window.voxels() * 7 / 2);
        const Region advice = clickOn(*model, scan.image);
        const StandInGpu::Counts click = gpu.takeCounts();
        QCOMPARE_LE(click.downloadedBytes, window.voxels());
        QCOMPARE_LE(click.waits, 2);
        QVERIFY(click.uploadedBytes > 0 && click.copyStreamBytes == click.uploadedBytes);

        QCOMPARE_GT(diceOf(proposal, scan.truth), 0.9);
        QCOMPARE_GT(diceOf(advice, scan.truth), 0.9);
        QVERIFY(proposal.voxels == proposalOf(*onCpu, scan.image).voxels);
        QVERIFY(advice.inside == clickOn(*onCpu, scan.image).inside);
    }

    void specklesCostNoMoreThanAByteEach() {
        StandInGpu gpu;
        const LabelledImage scan = egg({32, 32, 32}, {0.2F, 0.2F, 0.2F}, 50);
        Model speckling = thresholdModel(1, {32, 32, 32});
        speckling.plan.spacingMm = {1, 1, 1};
        std::ranges::replace(speckling.weights, -6.F, 0.F);
        const LabelMap proposal = proposalOf(*loadModel(saved(speckling), gpu.device()), scan.image);
        QCOMPARE_LT(gpu.takeCounts().downloadedBytes, (1.01 + 3) * 32 * 32 * 32);  // With the evidence.
        QVERIFY(proposal.voxels == proposalOf(*loadModel(saved(speckling), cpu), scan.image).voxels);
    }

    void clicksNeedNoShapeThatWasNotWarmed_data() {
        QTest::addColumn<bool>("ofStarter");
        QTest::newRow("the starter") << true;
        QTest::newRow("a study's model") << false;
    }
    void clicksNeedNoShapeThatWasNotWarmed() {
        QFETCH(bool, ofStarter);
        StandInGpu gpu;
        const auto model = loadModel(ofStarter ? starter() : saved(thresholdModel(1, {32, 32, 32})), gpu.device());
        model->warmUp();
        const auto warmed = gpu.takeCounts().convolutions;
        QCOMPARE_LE(warmed.size(), ofStarter ? 8U * 14 : 14U);
        model->warmUp();
        QCOMPARE(gpu.takeCounts().launches, 0);
        for (const LabelledImage& scan :
             {egg({70, 78, 66}, {0.3F, 0.3F, 0.3F}, 0.3F), egg({150, 72, 40}, {0.3F, 0.15F, 0.3F}, 0.3F),
              egg({100, 120, 74}, {0.35F, 0.3F, 0.15F}, 0.3F)}) {
            QCOMPARE_GT(diceOf(clickOn(*model, scan.image), scan.truth), 0.9);
            QVERIFY(std::ranges::includes(warmed, gpu.takeCounts().convolutions));
        }
    }

    void theOptimiserTakesFewLaunchesAndTheCpusStep_data() {
        QTest::addColumn<Architecture>("architecture");
        const Architecture own = foldedArchitecture(1, 3, budgets().back().levels);
        QTest::newRow("a card's plan") << own;
        QTest::newRow("SegResNet") << stockArchitecture(own, segResNet);
    }
    void theOptimiserTakesFewLaunchesAndTheCpusStep() {
        QFETCH(Architecture, architecture);
        StandInGpu gpu;
        const std::vector<float> start = architecture.randomWeights(1), gradient = architecture.randomWeights(2);
        StandInGpu::Counts counts;
        const auto stepOn = [&](const Device& device) {
            Optimiser optimiser(architecture, start, device, false);
            uploadBytes(device, optimiser.gradient(), gradient.data(), gradient.size() * sizeof(float));
            gpu.takeCounts();
            optimiser.step({0.02F, 0.004F, 0.05F});
            counts = gpu.takeCounts();
            return optimiser.weights().download();
        };
        const std::vector<float> expected = stepOn(cpu), found = stepOn(gpu.device());
        qInfo() << counts.launches << "launches";
        QCOMPARE_LT(counts.launches + 1, 60);  // With the running average's.
        QCOMPARE(counts.waits, 0);
        float moved = 0, error = 0;
        for (std::int64_t at = 0, hidden = architecture.graph().hiddenCount; at < hidden; ++at) {
            moved = std::max(moved, std::abs(expected[at] - start[at]));
            error = std::max(error, std::abs(found[at] - expected[at]));
        }
        QVERIFY(moved > 1e-3 && error < 1e-3 * moved);
    }

    void aCardsPlanLearnsWhenScaledDown() {
        const StandInGpu gpu;
        std::vector<std::string> warnings;
        TrainingJob job = jobOn(gpu.device(), 96, warnings);
        job.recipe.prompts = &limnPrompts;
        job.recipe.epochSteps = 24;
        job.recipe.gpuBatch = 1;
        Trainer trainer(std::move(job));
        const EpochReport report = trainer.runEpoch();
        QCOMPARE_GT(report.dice.value_or(0), 0.9);
        const Path file = folder_.filePath("scaled.safetensors").toStdString();
        trainer.saveModel(file);
        const learn::Plan plan = readModel(file).plan;
        QCOMPARE(plan.architecture.levels.size(), 5U);
        QCOMPARE(plan.architecture.clickReach, 16);

        // A click fills as much of this patch as one with a reach of 8 fills of 48^3: 2 pi r^3 / 15.
        const DeviceArray<float> image(cpu, plan.patch.voxels()), inputs(cpu, 4 * plan.patch.voxels());
        const Click click{48, 48, 48, 1};
        InputWriter(plan, cpu).write({plan.patch, image.data(), nullptr, &click, 1}, inputs.data());
        const double filled = std::reduce(inputs.data(), inputs.data() + inputs.size(), 0.0) / (96 * 96 * 96);
        QCOMPARE_LT(std::abs(filled / (2 * std::numbers::pi * 512 / 15 / (48 * 48 * 48)) - 1), 0.01);
    }

    void noStepWaitsAndBoxesTakeTheCopyStream_data() {
        QTest::addColumn<CacheSettings>("cache");
        QTest::newRow("on the device") << CacheSettings{};
        QTest::newRow("pinned") << CacheSettings{.rate = 0, .pinnedBytes = 1 << 30};
        QTest::newRow("on the disk") << CacheSettings{
            .rate = 0, .pinnedBytes = 0, .folder = folder_.path().toStdString()};
    }
    void noStepWaitsAndBoxesTakeTheCopyStream() {
        QFETCH(CacheSettings, cache);
        StandInGpu gpu;
        std::vector<std::string> warnings;
        TrainingJob job = jobOn(gpu.device(), 16, warnings);
        job.cache = cache;
        job.recipe.epochSteps = 20;
        std::vector<StandInGpu::Counts> steps;
        job.proceed = [&](double /*share*/) { return steps.push_back(gpu.takeCounts()), true; };
        Trainer trainer(std::move(job));
        steps.clear();
        gpu.takeCounts();
        trainer.runEpoch();

        QCOMPARE(steps.size(), 20U);
        const bool fromDisk = !cache.folder.empty();
        for (const StandInGpu::Counts& step : steps) {
            QVERIFY(step.waits == 0 && step.downloadedBytes == 0);
            QCOMPARE(step.uploadedBytes, step.copyStreamBytes);
        }
        QCOMPARE(steps[0].copyStreamBytes > 0, fromDisk);
        QCOMPARE(steps[0].copyStreamLaunches > 0, cache.rate && !fromDisk);
    }

    void mixedPrecisionIsKeptOnlyWhereItAgrees_data() {
        QTest::addColumn<float>("offset");
        QTest::addColumn<bool>("agrees");
        QTest::newRow("a clear outline") << 0.F << true;
        QTest::newRow("an outline in the last digits") << 300.F << false;
    }
    void mixedPrecisionIsKeptOnlyWhereItAgrees() {
        QFETCH(float, offset);
        QFETCH(bool, agrees);
        StandInGpu gpu(1'000'000'000, Precision::BFloat16);
        const Device device = gpu.device();
        const Size3 size{32, 32, 32};
        Architecture architecture = thresholdModel(1, size).plan.architecture;
        architecture.prompts = &deepEditPrompts;
        std::vector<float> weights(architecture.parameterCount()),
            inputs = egg({32, 32, 32}, {0.3F, 0.3F, 0.3F}, 0.2F).image.voxels;
        const Layer shortcut = architecture.layers().back();
        for (int corner = 0; corner < 8; ++corner) {
            weights[shortcut.weightAt + (8 + corner) * shortcut.in + corner] = 1;
            weights[shortcut.biasAt + 8 + corner] = -offset - (agrees ? 5.5F : 6.8F);
        }
        for (float& value : inputs) value += offset;
        inputs.resize(architecture.inputs() * size.voxels());

        const DeviceArray<float> inputsThere(device, inputs), weightsThere(device, weights),
            logits(device, 2 * size.voxels());
        const auto answerOf = [&](auto& network) {
            network.setWeights(weightsThere.data());
            network.predict(inputsThere.data(), 1, size, logits.data());
            return logits.download();
        };
        Network mixed(architecture, device), exact(architecture, device, Network::Precision::Float32);
        CheckedNetwork checked(architecture, device);
        QVERIFY(answerOf(mixed) != answerOf(exact));
        const std::vector<float> expected = answerOf(agrees ? mixed : exact);
        QVERIFY(answerOf(checked) == expected);
        gpu.takeCounts();
        QVERIFY(answerOf(checked) == expected);
        QCOMPARE(gpu.takeCounts().waits, 1);  // Only the download: it is not checked again.
    }

    void aModelOnAFullCardAnswersOnTheCpuUntilThereIsRoom() {
        StandInGpu gpu;
        const LabelledImage scan = egg({40, 40, 40});
        const Path file = saved(thresholdModel(2, {24, 24, 24}));
        const Region expected = clickOn(*loadModel(file, cpu), scan.image);
        // From no room for the weights, to none for a pass.
        for (const std::uint64_t room : {0, 50'000, 200'000, 600'000}) {
            gpu.leaveFree(room);
            QStringList notices;
            const auto model =
                loadModel(file, gpu.device(), {}, [&](const std::string& text) { notices << text.c_str(); });
            for (int click = 0; click < 2; ++click) QVERIFY(clickOn(*model, scan.image).inside == expected.inside);
            QCOMPARE(notices.filter("Stand-in GPU is out of memory").size(), 1);
            gpu.leaveFree(1'000'000'000);
            gpu.takeCounts();
            QVERIFY(clickOn(*model, scan.image).inside == expected.inside);
            QVERIFY(gpu.takeCounts().downloadedBytes > 0 && notices.size() == 1);
        }
        gpu.leaveFree(0);
        QVERIFY_THROWS_EXCEPTION(OutOfMemory, std::ignore = loadModel(file, gpu.device()));
        QCOMPARE(chooseDevice("auto", 1).reason, "Stand-in GPU has no free memory");
    }

    void aFaultAtAnyLaunchChangesNoAnswer_data() {
        QTest::addColumn<Fault>("fault");
        QTest::addColumn<QString>("words");
        QTest::newRow("lost context") << Fault::LostContext << "has stopped working";
        QTest::newRow("no engine") << Fault::NoEngine << "unable to find an engine";
        QTest::newRow("no room for an engine") << Fault::NoRoomForEngine << "is out of memory";
    }
    void aFaultAtAnyLaunchChangesNoAnswer() {
        QFETCH(Fault, fault);
        QFETCH(QString, words);
        const LabelledImage scan = egg({40, 40, 40});
        const Path file = saved(thresholdModel(2, {24, 24, 24}));
        const auto onCpu = loadModel(file, cpu);
        const Region advice = clickOn(*onCpu, scan.image);
        const LabelMap proposal = proposalOf(*onCpu, scan.image);
        for (int launches = 0; launches < 18; ++launches) {
            StandInGpu gpu;
            QStringList notices;
            const auto model =
                loadModel(file, gpu.device(), {}, [&](const std::string& text) { notices << text.c_str(); });
            gpu.inject(fault, launches);
            QVERIFY(clickOn(*model, scan.image).inside == advice.inside);
            QVERIFY(proposalOf(*model, scan.image).voxels == proposal.voxels);
            gpu.takeCounts();
            QVERIFY(clickOn(*model, scan.image).inside == advice.inside);
            QCOMPARE(gpu.takeCounts().launches == 0, fault == Fault::LostContext);
            QVERIFY2(notices.size() == 1 && notices[0].contains(words), qPrintable(notices.join('\n')));
        }
    }

    void theEngineGoesOnAfterALostContext() {
        StandInGpu gpu;
        const LabelledImage scan = egg({40, 40, 40});
        Shelf shelf;
        Services services = stubServices(shelf);
        provideServices(gpu.device(), services);
        services.readImage = [&](const Path& /*file*/) { return scan.image; };
        services.starterModel = starter();
        services.chosenModel = saved(thresholdModel(2, {24, 24, 24}));
        Client client(services);
        client.ask(OpenImage{.image = "egg"});
        const AddPrompt click{.label = "label 1", .points = {{20, 20, 20}}};
        const int onGpu = client.ask(click);
        QCOMPARE_GT(onGpu, 0.8 * std::ranges::count(scan.truth.voxels, 1));
        gpu.inject(Fault::LostContext);
        QCOMPARE_GT(client.ask(AddPrompt{.label = "label 2", .points = {{2, 2, 2}}}), 0);
        QVERIFY(client.until([&] { return client.noticed("Stand-in GPU has stopped working"); }));
        client.ask(Undo{});
        QCOMPARE(client.ask(Undo{}), onGpu);
        QCOMPARE(client.ask(click), onGpu);
        client.ask(Undo{});
        QCOMPARE_GT(client.ask(Grow{.label = "label 1", .inside = {{{19, 20, 20}, {22, 20, 20}}}, .outside = {}}), 0);
    }

    void aTrainerShrinksItsStepToFitAndIsNotMisledByCudnn() {
        StandInGpu gpu;
        std::vector<std::string> warnings;
        TrainingJob job = jobOn(gpu.device(), 32, warnings);
        job.recipe.epochSteps = 40;  // Long enough for patches to pile up that wait for their next click.
        for (const std::uint64_t room : {7'000'000, 9'000'000, 13'000'000, 18'000'000}) {
            gpu.leaveFree(room);
            QCOMPARE(Trainer(job).runEpoch().steps, 40);
            QVERIFY(!warnings.empty() && std::exchange(warnings, {})[0].starts_with("Memory is short"));
        }

        gpu.leaveFree(100'000);
        QVERIFY_THROWS_EXCEPTION(OutOfMemory, Trainer{job});

        gpu.leaveFree(1'000'000'000);
        gpu.inject(Fault::NoEngine, 5);
        QVERIFY_THROWS_EXCEPTION(std::exception, Trainer{job});
        QVERIFY(warnings.empty());
    }

    void aCardIsTimedOnALargeConvolution() {
        StandInGpu gpu;
        const ConvolutionSpeed speed = timeConvolution(gpu.device());
        QCOMPARE_GT(2.0 * 27 * speed.channels * speed.channels * std::pow(speed.side, 3), 9e10);
        QVERIFY(gpu.takeCounts().convolutions.contains(
            {1, speed.channels, speed.side, speed.side, speed.side, speed.channels, speed.channels, 3, 3, 3}));
        gpu.leaveFree(20'000'000);
        QCOMPARE(timeConvolution(gpu.device()).side, timeConvolution(cpu).side);
    }
};

}  // namespace limn::learn::gpu_path_test

LIMN_SUITE(limn::learn::gpu_path_test, GpuPathTest)
#include "GpuPathTest.moc"
