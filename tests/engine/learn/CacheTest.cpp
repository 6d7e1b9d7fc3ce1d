#include <QTest>
#include <mutex>
#include <semaphore>
#include <sstream>

#include "engine/learn/Families.h"
#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/runtime/ChooseDevice.h"
#include "engine/learn/training/MemoryPlan.h"
#include "engine/learn/training/Schedule.h"
#include "engine/learn/training/TrainingLoop.h"
#include "engine/learn/training/Validation.h"
#include "engine/learn/training/cache/CaseCache.h"
#include "engine/learn/training/patches/CasePatches.h"
#include "engine/learn/training/patches/Prefetcher.h"
#include "tests/Suite.h"
#include "tests/engine/io/Scratch.h"

namespace limn::learn::cache_test {

using namespace limn::test;
using namespace std::chrono_literals;

LabelledImage ball(int side, int seed) {
    const Grid grid{.size = {side, side, side}};
    LabelledImage made{{.grid = grid}, LabelMap(grid)};
    for (std::size_t offset = 0; offset < grid.voxelCount(); ++offset) {
        const VoxelIndex at = grid.voxelOf(offset);
        const bool inside = vec(at.i - 5 - seed % 6, at.j - 8, at.k - 8).length() < 4;
        made.truth.voxels[offset] = inside ? 1 : 0;
        made.image.voxels.push_back((inside ? 300.F : 100.F) + 50 * randomUniform(seed, offset));
    }
    return made;
}

// Each case is a file that holds the seed of its ball. The last is for validation.
struct Rig {
    static constexpr std::uint64_t caseBytes = 16 * 16 * 16 * 3;

    Scratch scratch;
    int loads = 0, side = 16;
    std::string warnings;
    TrainingJob job{.recipe = builtInRecipe("study"),
                    .parts = allParts(),
                    .device = chooseDevice("cpu", 1),
                    .labels = {{"ball", 1}},
                    .epochs = 1};

    explicit Rig(int count = 4) {
        for (int index = 0; index < count; ++index) job.cases.push_back(write(std::to_string(index), index));
        job.cases.back().validation = true;
        job.cache = {.deviceBytes = 1'000'000, .folder = scratch / "cache"};
        job.source.load = [this](const TrainingCase& labelled) {
            return ++loads, ball(side, std::stoi(contentOf(labelled.label)));
        };
        job.source.filesOf = [](const TrainingCase& labelled) { return std::vector{labelled.label}; };
        job.warn = [this](const std::string& warning) { warnings += warning + '\n'; };
        job.proceed = [](double /*share*/) { return true; };
    }

    [[nodiscard]] TrainingCase write(const std::string& id, int seed) const {
        writeText(scratch / id, std::to_string(seed));
        return {id, {}, scratch / id};
    }
    int loadsToStart() {
        loads = 0;
        const Trainer trainer(job);
        return loads;
    }
    [[nodiscard]] std::string train(Trainer& trainer) const {
        runEpochs(trainer);
        trainer.saveModel(scratch / "model");
        return contentOf(scratch / "model");
    }
    [[nodiscard]] Model model(Size3 patch = {16, 16, 16}) const {
        const Architecture architecture = foldedArchitecture(1, 2, {{8, 1, 0}});
        return {{.labels = job.labels}, {architecture, patch}, architecture.randomWeights(1)};
    }
};

std::array<std::size_t, 3> countsOf(const CacheUse& use) {
    return {use.device.cases, use.pinned.cases, use.disk.cases};
}
using Counts = std::array<std::size_t, 3>;

long residentKibOf(const fs::path& folder) {
    std::ifstream maps("/proc/self/smaps");
    long sum = 0;
    bool ours = false;
    for (std::string line; std::getline(maps, line);) {
        if (line.find('-') < line.find(':')) ours = line.find(folder.string()) != std::string::npos;
        if (ours && line.starts_with("Rss:")) sum += std::stol(line.substr(4));
    }
    return sum;
}

class CacheTest : public QObject {
    Q_OBJECT

private slots:
    void theModelDoesNotDependOnTheTier() {
        Rig rig;
        const fs::path folder = rig.job.cache.folder;
        const std::vector<std::pair<CacheSettings, Counts>> tiers{
            {{}, {4, 0, 0}},
            {{.rate = 0, .folder = folder}, {0, 0, 4}},
            {{.rate = 0.5, .pinnedBytes = Rig::caseBytes, .folder = folder}, {2, 1, 1}},
            {{.deviceBytes = 0, .folder = rig.scratch / "no room", .diskBytes = 0}, {0, 0, 4}}};
        std::set<std::string> models;
        for (const auto& [settings, counts] : tiers) {
            rig.job.cache = settings;
            Trainer trainer(rig.job);
            QCOMPARE(countsOf(trainer.cacheUse()), counts);
            if (settings.rate) QCOMPARE(trainer.samples(3).size(), 3U);
            models.insert(rig.train(trainer));
            QCOMPARE_GT(trainer.info().dice.at("ball"), 0.8);
        }
        QCOMPARE(models.size(), 1U);
        QVERIFY(fs::is_empty(rig.scratch / "no room"));
        QCOMPARE(rig.warnings, "");
    }

    void theLimitCoversCasesAndBoxes() {
        Rig rig(6);
        rig.job.cache.deviceBytes = (boxesAhead + 3) * Rig::caseBytes - 1;
        Trainer trainer(rig.job);
        VERIFY_HAS(trainer.summary(), "2 in memory (1 MB) and 4 on disk (1 MB)");
        trainer.add(rig.write("0", 9));
        trainer.add(rig.write("new", 10));
        QCOMPARE(countsOf(trainer.cacheUse()), (Counts{2, 0, 5}));
        QCOMPARE(trainer.cacheUse().device.bytes, 2 * Rig::caseBytes);
    }

    void thePlannerLeavesRoomForStepsAndClicks() {
        const Rig rig;
        const Recipe recipe = rig.job.recipe;
        const std::uint64_t small = measureStep(rig.model(), recipe, rig.job.device).bytes;
        const std::uint64_t large = measureStep(rig.model({32, 32, 32}), recipe, rig.job.device).bytes;
        QCOMPARE_GT(large, 4 * small);
        QCOMPARE_GT(large,
                    32 * 32 * 32 * (32 * 6 + recipe.batch * 4 * (4 + 2)));  // The pool, the inputs and the logits.
        constexpr std::uint64_t gigabyte = 1'000'000'000;
        QCOMPARE(roomForCases({.cudaIndex = 0}, 8 * gigabyte, 2 * gigabyte), 3'825'000'000U);
        QCOMPARE(roomForCases({.cudaIndex = 0}, 2 * gigabyte, 2 * gigabyte), 0U);
        QCOMPARE(roomForCases({}, 8 * gigabyte, 2 * gigabyte), 2'125'000'000U);
    }

    void stepsReuseTheirMemory() {
        Rig rig;
        rig.side = 24;
        rig.job.epochs = 2;
        rig.job.cases.pop_back();
        std::size_t before = freshCpuBlocks();
        Trainer trainer(rig.job);
        trainer.runEpoch();
        QCOMPARE_GT(freshCpuBlocks(), before);
        before = freshCpuBlocks();
        trainer.runEpoch();
        QCOMPARE(freshCpuBlocks(), before);
    }

    void aRetrySpillsTheCasesAndThenShrinksTheStep() {
        Rig rig;
        rig.side = 32;
        for (const auto& [memoryRetries, batch, longest] : {std::array{0, 2, 32}, {1, 2, 32}, {2, 1, 32}, {3, 1, 16}}) {
            Model model = rig.model({32, 16, 16});
            Recipe recipe = rig.job.recipe;
            rig.job.memoryRetries = memoryRetries;
            QCOMPARE(planCache(rig.job, fitStep(rig.job, model, recipe)).device > 0, memoryRetries == 0);
            QVERIFY(recipe.batch == batch && model.plan.patch.x == longest);
        }
        rig.job.proceed = [](double share) { return share == 0; };
        Trainer trainer(rig.job);
        std::ignore = rig.train(trainer);
        QCOMPARE(readModel(rig.scratch / "model").plan.patch, (Size3{32, 32, 32}));
    }

    void aNewCaseJoinsAndAReplacedOneLeaves() {
        Rig rig;
        const Model model = rig.model();
        CaseReader reader = rig.job.reader();
        CaseCache cache(reader, model, rig.job.device, {});
        CasePatches patches(model);
        StageClock clock({});
        const auto add = [&](const std::string& id, int side) {
            rig.side = side;
            patches.add(id, cache.admit(rig.write(id, side), clock).value().whole);
        };
        const auto sidesSeen = [&] {
            std::set<int> sides;
            for (int index = 0; index < 12; ++index) sides.insert(patches.next(clock).source->view().size.x);
            return sides;
        };
        add("a", 16);
        QCOMPARE(sidesSeen(), std::set{16});
        add("b", 18);
        QCOMPARE(sidesSeen(), (std::set{16, 18}));
        add("a", 20);
        QCOMPARE(sidesSeen(), (std::set{18, 20}));
    }

    void aSecondStartReadsOnlyWhatChanged() {
        Rig rig;
        QCOMPARE(rig.loadsToStart(), 3 + 4);
        QCOMPARE(rig.loadsToStart(), 0);
        rig.job.cases[0] = rig.write("renamed", 0);
        QCOMPARE(rig.loadsToStart(), 0);
        const auto date = fs::last_write_time(rig.job.cases[1].label);
        fs::last_write_time(rig.write("1", 7).label, date);
        QCOMPARE(rig.loadsToStart(), 2);
        rig.job.labels.push_back({"other", 2});
        QCOMPARE(rig.loadsToStart(), 3 + 4);

        CaseReader reader = rig.job.reader();
        Model coarser = rig.model();
        coarser.plan.spacingMm[2] = 2;
        QCOMPARE(reader.prepare(rig.job.cases[0], coarser).at(0).voxels.size.z, 8);
    }

    void aFileThatChangesWhileItIsReadIsNotKept() {
        Rig rig;
        rig.job.source.load = [&](const TrainingCase& labelled) {
            return std::ignore = rig.write(labelled.id, 9), ball(16, 9);
        };
        std::ignore = rig.job.reader().prepare(rig.job.cases[0], rig.model());
        QVERIFY(!fs::exists(rig.job.cache.folder));
    }

    void damagedEntriesAreRebuilt() {
        Rig rig;
        rig.loadsToStart();
        const auto whole = snapshotOf(rig.job.cache.folder);
        const std::vector<std::function<void(std::string&)>> damages{
            [](std::string& bytes) { bytes.clear(); }, [](std::string& bytes) { bytes.resize(3); },
            [](std::string& bytes) { bytes.pop_back(); }, [](std::string& bytes) { bytes[bytes.size() / 2] ^= 1; },
            [&](std::string& bytes) {
                bytes = (bytes == whole.begin()->second ? *whole.rbegin() : *whole.begin()).second;
            }};
        for (const auto& damage : damages) {
            for (auto [file, bytes] : whole) {
                damage(bytes);
                writeText(file, bytes);
            }
            QCOMPARE(rig.loadsToStart(), 3 + 4);
            QVERIFY(snapshotOf(rig.job.cache.folder) == whole);
        }
    }

    void theOldestEntriesGoAndNothingElse() {
        const Scratch scratch;
        writeText(scratch / "notes.txt", std::string(5000, 'x'));
        const std::vector<std::byte> bytes(992);
        for (const int age : {3, 2, 1}) {
            QVERIFY(DiskCache(scratch.path(), 3500).store(std::to_string(age), bytes));
            fs::last_write_time(scratch / (std::to_string(age) + ".limn-cache"),
                                fs::file_time_type::clock::now() - age * 1h);
        }
        QVERIFY(DiskCache(scratch.path(), 3500).find("3"));
        DiskCache cache(scratch.path(), 3500);
        QVERIFY(cache.store("new", bytes));
        QVERIFY(!cache.find("2") && cache.find("1") && cache.find("3"));
        QVERIFY(!cache.store("one too many", bytes));
        QCOMPARE(snapshotOf(scratch.path()).size(), 4U);
        const DiskCache emptied(scratch.path(), 0);
        QCOMPARE(snapshotOf(scratch.path()).size(), 1U);
    }

    void anUnwritableFolderMattersOnlyToCasesThatSpill() {
        Rig rig;
        {
            const FullDisk full(1000);
            QCOMPARE(Trainer(rig.job).cacheUse().device.cases, 4U);
        }
        QCOMPARE(std::ranges::count(rig.warnings, '\n'), 1);
        for (const auto& [file, bytes] : snapshotOf(rig.job.cache.folder))
            QVERIFY(!file.filename().string().starts_with("writing"));
        rig.job.cache.folder = rig.scratch / "0/below a file";
        QCOMPARE(Trainer(rig.job).cacheUse().device.cases, 4U);
        VERIFY_HAS(rig.warnings, "below a file: cannot hold the disk cache");
        rig.job.cache.rate = 0.5;
        VERIFY_ERROR(Trainer(rig.job), "do not all fit in memory");
    }

    void spilledCasesDoNotStayResident() {
        Rig rig;
        rig.side = 48;
        rig.job.cache.rate = 0;
        const Model model = rig.model();
        CaseReader reader = rig.job.reader();
        CaseCache cache(reader, model, rig.job.device, {});
        StageClock clock({});
        const CachedScales scales = cache.admit(rig.job.cases.back(), clock).value();
        const CachedCase& cached = scales.whole;
        QCOMPARE(residentKibOf(rig.scratch.path()), 0);
        {
            CasePatches patches(model);
            patches.add("case", cached);
            for (int index = 0; index < 20; ++index) QVERIFY(patches.next(clock).box);
        }
        QCOMPARE(residentKibOf(rig.scratch.path()), 0);
        Validation validation(model, rig.job.device);
        validation.add("case", scales);
        QCOMPARE(validation.score(model.weights.data(), clock).cases.size(), 1U);
        QCOMPARE(residentKibOf(rig.scratch.path()), 0);
        QCOMPARE(cached.view().parts[0], 0);
        QCOMPARE_GT(residentKibOf(rig.scratch.path()), 0);
    }

    void boxesAreReadAheadAndASlowDiskShowsAsWait() {
        Rig rig;
        const Model model = rig.model();
        CaseReader reader = rig.job.reader();
        StageClock clock({});
        const CachedCase cached =
            CaseCache(reader, model, rig.job.device, {}).admit(rig.job.cases[0], clock).value().whole;
        // The disk gives nothing until the step has begun to wait, and then a box in the time of a thousand.
        std::counting_semaphore<> begun(0), allowed(0);
        std::mutex mutex;
        double quickestRead = 1e9;
        Prefetcher ahead({}, model.plan.patch, [&](const CopyBox& copy) {
            begun.release();
            std::ignore = allowed.try_acquire_for(30s);
            const auto began = StageClock::Clock::now();
            for (int times = 0; times < 1000; ++times) readMappedBox(copy);
            const std::scoped_lock lock(mutex);
            quickestRead = std::min(quickestRead, secondsBetween(began, StageClock::Clock::now()));
        });
        while (!ahead.full()) ahead.request({.source = &cached});
        for (std::size_t index = 0; index < boxesAhead; ++index) begun.acquire();

        bool taking = false;
        StageClock step({}, {.entered = [&](Stage stage, std::string_view /*work*/, const std::string& /*caseId*/) {
                            if (stage == Stage::Wait && std::exchange(taking, false)) allowed.release(boxesAhead);
                        }});
        EpochReport during;
        step.enter(Stage::Augment);
        taking = true;
        const VolumeView box = ahead.take(step).box.value();
        QVERIFY(!taking);
        step.report(during);
        const std::scoped_lock lock(mutex);
        QCOMPARE_GE(during.secondsIn(Stage::Wait), quickestRead);
        QCOMPARE(std::memcmp(box.image, cached.view().image, box.bytes()), 0);
    }

    void aValidationStopsAtItsDeadline() {
        Rig rig;
        rig.side = 64;
        const Model model = rig.model();
        CaseReader reader = rig.job.reader();
        StageClock clock({});
        Validation validation(model, rig.job.device);
        validation.add("case", CaseCache(reader, model, rig.job.device, {}).admit(rig.job.cases.back(), clock).value());
        const Validation::Score score = validation.score(model.weights.data(), clock, Schedule::Clock::now());
        QVERIFY(score.cases.empty());
        QVERIFY(score.share > 0 && score.share < 0.5);
    }

    void theDeadlineHoldsHoweverLongValidationTakes() {
        for (const double validationSeconds : {0.0, 0.5, 15.0, 500.0})
            for (const int epochSteps : {80, 100'000}) {
                Schedule::Clock::time_point now{};
                Schedule schedule(std::nullopt, now + 100s, 0.04);
                schedule.start(now, true);
                double share = 0;
                int steps = 0;
                while (schedule.progress() < 1) {
                    schedule.advance(0, now += 50ms);
                    const bool last = schedule.progress() >= 1;
                    const auto until =
                        ++steps % epochSteps == 0 || last ? schedule.validateUntil(now, last) : std::nullopt;
                    if (!until) continue;
                    const double spent = std::min(validationSeconds, secondsBetween(now, *until));
                    share = validationSeconds > 0 ? spent / validationSeconds : 1;
                    schedule.validated(spent, share);
                    now += std::chrono::microseconds(std::lround(spent * 1e6));
                }
                QCOMPARE_LT(secondsBetween({}, now), 100);
                QCOMPARE_GT(steps * 0.05, validationSeconds < 1 ? 89 : 70);
                if (validationSeconds < (epochSteps == 80 ? 20 : 9)) QCOMPARE(share, 1.0);
            }
    }
};

}  // namespace limn::learn::cache_test

LIMN_SUITE(limn::learn::cache_test, CacheTest)
#include "CacheTest.moc"
