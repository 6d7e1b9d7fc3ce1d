#include "engine/core/messages/Advice.h"
#include "engine/core/training/Bottleneck.h"

#include <QTest>
#include <functional>
#include "tests/Suite.h"

namespace limn::bottleneck_test {

/// A healthy epoch of 100 s on two cores, to be made worse.
struct Scene {
    EpochReport epoch{.seconds = 100,
                      .stageSeconds = {1, 0, 5, 4, 30, 50, 0, 5, 4, 1},
                      .work = {{"blur", Stage::Augment, "CPU", 1},
                               {"resample and warp", Stage::Augment, "CPU", 4},
                               {"draw clicks", Stage::Clicks, "CPU", 4}},
                      .cache = {.device = {200}},
                      .cpu = CpuLoad{.cores = 2, .threads = 2, .own = 1.9, .others = 0.1}};
    Circumstances around{.threadsWanted = 2};

    /// The time is taken from the network's.
    void spend(Stage stage, double seconds, std::string_view work = {}) {
        double& spent = epoch.stageSeconds[static_cast<std::size_t>(stage)];
        epoch.stageSeconds[static_cast<std::size_t>(Stage::Backward)] -= seconds - spent;
        spent = seconds;
        if (!work.empty()) epoch.work.push_back({std::string(work), stage, "CPU", seconds - 1});
    }
    GpuSample& gpu() {
        return around.gpu.emplace(GpuSample{.memoryUsedBytes = 9'000'000'000,
                                            .memoryTotalBytes = 24'000'000'000,
                                            .ownMemoryBytes = 8'000'000'000,
                                            .throttling = ""});
    }
};

void row(const char* name, const char* expected, const std::function<void(Scene&)>& change) {
    Scene scene;
    change(scene);
    QTest::newRow(name) << scene << QString(expected);
}

constexpr const char* healthy = "Nothing held this epoch up: 85% of it went to the network itself.";

class BottleneckTest : public QObject {
    Q_OBJECT

private slots:
    void namesTheCostliestCause_data() {
        QTest::addColumn<Scene>("scene");
        QTest::addColumn<QString>("start");
        stageRows();
        coreRows();
        gpuRows();
    }
    void namesTheCostliestCause() {
        QFETCH(Scene, scene);
        QFETCH(QString, start);
        const QString sentence = QString::fromStdString(describeBottleneck(scene.epoch, scene.around));
        QCOMPARE(sentence.left(start.size()), start);
        QVERIFY(sentence.endsWith('.') && !sentence.contains(". "));
        QVERIFY(sentence.startsWith("Nothing") || sentence.contains("; "));  // The remedy.
        const QString inWindow = QString::fromStdString(withoutOptions(sentence.toStdString()));
        QVERIFY(!inWindow.contains("--") && inWindow.endsWith('.') &&
                inWindow.contains("; ") == sentence.contains("; "));
    }

    void theWindowLosesOnlyTheOptions() {
        QCOMPARE(withoutOptions("Free some (--roi 32). Or not (limn info)."), "Free some. Or not.");
        for (const char* text : {"a (--b).nii is empty.", "It has 2 label(s).", "x (--b) y.", "x (--"})
            QCOMPARE(withoutOptions(text), text);
    }

    void saysNothingOfAnEpochThatTookNoTime() { QCOMPARE(describeBottleneck({}, {}), ""); }

private:
    static void stageRows() {
        row("healthy", healthy, [](Scene&) {});
        row("first epoch", "39% of this epoch was spent reading cases;",
            [](Scene& s) { s.spend(Stage::Wait, 40, Work::readingCases); });
        row("disk", "38% of this epoch was spent waiting for the disk: the cache holds 61 of 200 cases;", [](Scene& s) {
            s.epoch.cache = {{50}, {11}, {139}};
            s.spend(Stage::Wait, 38);
        });
        row("first epoch, with cases on the disk", "39% of this epoch was spent reading cases;", [](Scene& s) {
            s.epoch.cache.disk = {5};
            s.spend(Stage::Wait, 40, Work::readingCases);
        });
        row("loaders that keep up", healthy, [](Scene& s) {
            s.epoch.cache.disk = {5};
            s.epoch.work.push_back({std::string(Work::readingBoxes), Stage::Wait, "loader threads", 300});
        });
        row("a wait with no disk to blame", "38% of this epoch was spent waiting between steps;",
            [](Scene& s) { s.spend(Stage::Wait, 38); });
        row("scenes", "44% of this epoch was spent generating scenes",
            [](Scene& s) { s.spend(Stage::Wait, 45, Work::makingScenes); });
        row("augmentation", "40% of this epoch was spent on augmentation, where \"motion\" took longest;",
            [](Scene& s) { s.spend(Stage::Augment, 40, "motion"); });
        row("clicks", "35% of this epoch was spent simulating clicks, where \"draw clicks\" took longest;",
            [](Scene& s) { s.spend(Stage::Clicks, 35); });
        row("validation", "45% of this epoch was spent on validation;", [](Scene& s) { s.spend(Stage::Validate, 45); });
        row("saving", "25% of this epoch was spent saving the model;", [](Scene& s) { s.spend(Stage::Save, 25); });
        row("the worse of two", "30% of this epoch was spent saving", [](Scene& s) {
            s.spend(Stage::Wait, 22);
            s.spend(Stage::Save, 30);
        });
    }

    static void coreRows() {
        row("another process", "Other work is using 1.0 of your 2 cores;",
            [](Scene& s) { s.epoch.cpu = {2, 1, 1, 1}; });
        row("on a core that the run does not want", healthy, [](Scene& s) {
            s.epoch.cpu = {2, 1, 1, 1};
            s.around.threadsWanted = 1;
        });
        row("another run", "Another Limn run is sharing your 2 cores, and this one had 0.9;",
            [](Scene& s) { s.epoch.cpu = {2, 1, 0.9, 1, 1}; });
        row("runs that hold cores without using them", "3 other Limn runs are sharing your 8 cores", [](Scene& s) {
            s.epoch.cpu = {8, 2, 2, 0, 3};
            s.around.threadsWanted = 8;
        });
        row("another run, with room for both", healthy, [](Scene& s) { s.epoch.cpu = {8, 2, 2, 6, 1}; });
        row("a stage that takes most of the epoch wins", "52% of this epoch was spent simulating", [](Scene& s) {
            s.epoch.cpu = {2, 1, 0, 2};
            s.spend(Stage::Clicks, 52);
        });
        row("the CPU could not be read", healthy, [](Scene& s) { s.epoch.cpu.reset(); });
    }

    static void gpuRows() {
        row("a GPU needs few cores", healthy, [](Scene& s) {
            s.gpu();
            s.epoch.cpu = {16, 8, 1, 10};
            s.around.threadsWanted = 16;
        });
        row("transfer", "25% of this epoch was spent copying patches to the GPU, which holds 20 of 200 cases;",
            [](Scene& s) {
                s.gpu();
                s.epoch.cache = {{20}, {180}};
                s.spend(Stage::Transfer, 25);
            });
        row("reading while the GPU is busy", healthy, [](Scene& s) {
            s.gpu();
            s.epoch.work.push_back({std::string(Work::readingCases), Stage::Wait, "CPU", 60});
        });
        row("hot", "The GPU is throttled (too hot);", [](Scene& s) { s.gpu().throttling = "too hot"; });
        row("flat out", "Nothing held this epoch up: 85% of it went to the network itself, with the GPU at its power",
            [](Scene& s) { s.gpu().throttling = powerLimitThrottling; });
        row("shared with a run", "Another Limn run is using the same GPU;", [](Scene& s) {
            s.gpu();
            s.around.otherRunsOnGpu = 1;
        });
        row("shared with a program", "Other programs hold 12.0 of the GPU's 24.0 GB",
            [](Scene& s) { s.gpu().memoryUsedBytes = 20'000'000'000; });
        row("whose memory it is could not be read", healthy, [](Scene& s) { s.gpu().ownMemoryBytes.reset(); });
    }
};

}  // namespace limn::bottleneck_test

LIMN_SUITE(limn::bottleneck_test, BottleneckTest)
#include "BottleneckTest.moc"
