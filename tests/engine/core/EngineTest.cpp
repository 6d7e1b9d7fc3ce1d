#include <QTemporaryFile>
#include <QTest>
#include <atomic>
#include <fstream>
#include <limits>
#include <semaphore>
#include <thread>

#include "engine/core/learning/TrainerProtocol.h"
#include "tests/Suite.h"
#include "tests/engine/core/EngineRig.h"

namespace limn::engine_test {

using namespace limn::test;

AddPrompt click(VoxelIndex at, const char* label = "liver") { return {.label = label, .points = {at}}; }

Stroke dab(VoxelIndex at, bool continues = false) { return {{.label = "liver", .path = {at}}, continues}; }

/// A hand tool that the engine has never heard of.
struct FillFirstRow {
    [[nodiscard]] Plan plan(const ToolContext& on) const {
        return {{.runs = Layer(on.draft).runsSetting({{0, 0, length}}, on.labels.front().value, true)}};
    }
    int length = 0;
};

class EngineTest : public QObject {
    Q_OBJECT

private slots:
    void protocolCarriesAnyText() {
        for (const std::string text : {"plain", "r\xE9sum\xE9", "cut\xC3", "肝臓 \"x\"\n"}) {
            const StartTraining start{{{text, 7}}, {{text, text, "label", true}}, text, 4, text};
            const std::string line = encodeOrder(start);
            QVERIFY(line.find('\n') == std::string::npos);
            const auto back = std::get<StartTraining>(decodeOrder(line));
            QVERIFY(back.labels == start.labels && back.startFrom == text && back.firstVersion == 4);
            QVERIFY(back.cases[0].id == text && back.cases[0].image == text && back.cases[0].validation);
            QVERIFY(std::get<TrainerFailure>(decodeNews(encodeNews(TrainerFailure{text}))).message == text);
        }
        const EpochReport diverged{.epoch = 3, .loss = std::nan(""), .stageSeconds = {0, 1, 2}};
        const auto back = std::get<EpochReport>(decodeNews(encodeNews(diverged)));
        QVERIFY(back.epoch == 3 && std::isnan(back.loss) && !back.dice && back.stageSeconds == diverged.stageSeconds);
        for (const char* stray : {"", "[]", "{}", "hello", R"({"event":"epoch"})", R"({"order":1})"}) {
            QVERIFY_THROWS_EXCEPTION(Error, std::ignore = decodeNews(stray));
            QVERIFY_THROWS_EXCEPTION(Error, std::ignore = decodeOrder(stray));
        }
    }

    void queuedCommandsAreAllStoredAndComeBack() {
        Shelf shelf;
        {
            Client client(stubServices(shelf));
            client.engine.post(OpenStudy{"study"});
            for (int i = 0; i < 12; i += 3) client.engine.post(click({i, 0, 0}));
            client.engine.post(Undo{});
        }
        Client client(stubServices(shelf));
        QCOMPARE(client.ask(OpenStudy{"study"}), 0);
        QCOMPARE(std::ranges::count(client.mask->voxels, 5), 24);
        QVERIFY(client.draft.prompts.size() == 3 && client.draft.canRedo);
        QCOMPARE(client.ask(Redo{}), 8);
        QCOMPARE(std::ranges::count(client.mask->voxels, 5), 32);
    }

    void aStrokeIsOneUndoStep() {
        Shelf shelf;
        Client client(stubServices(shelf));
        client.ask(OpenStudy{"study"});
        QCOMPARE(client.ask(Undo{}), 0);
        client.ask(click({0, 0, 0}));
        QVERIFY(client.study.cases[0].state == CaseState::InProgress);
        for (int i = 5; i < 8; ++i) QCOMPARE(client.ask(dab({i, 5, 5}, true)), 1);
        QCOMPARE(client.ask(dab({9, 5, 5})), 1);
        for (const int changed : {1, 3, 8, 0}) QCOMPARE(client.ask(Undo{}), changed);
        QVERIFY(!client.draft.canUndo && std::ranges::count(client.mask->voxels, 5) == 0);
        for (const int changed : {8, 3, 1, 0}) QCOMPARE(client.ask(Redo{}), changed);
    }

    void aNewHandToolNeedsNoListing() {
        Shelf shelf;
        Client client(stubServices(shelf));
        client.ask(OpenStudy{"study"});
        QCOMPARE(client.ask(FillFirstRow{7}), 7);
        QVERIFY(shelf.histories["a"].second == 1 && client.mask->voxels[6] == 5 && client.mask->voxels[7] == 0);
        QCOMPARE(client.ask(Undo{}), 7);
    }

    void leavingAStudyDoesNotWaitForItsPreloader() {
        Shelf shelf;
        shelf.cases = {{"a"}, {"c"}};
        shelf.histories = {{"a", {}}, {"c", {}}};  // So that no thread adds to these while another reads.
        shelf.absent = {{"a", {}}, {"c", {}}};
        std::binary_semaphore proposing(0), mayGoOn(0);
        std::atomic<int> loads = 0;
        Services services = stubServices(shelf);
        services.preloadsNextCase = true;
        services.chosenModel = "good";
        services.loadModel = [&](const std::filesystem::path& file) {
            if (file == "good" && ++loads == 2) {  // The first is the engine's own.
                proposing.release();
                mayGoOn.acquire();
            }
            return loadStub(file);
        };
        Client client(services);
        client.ask(OpenStudy{"study"});
        const bool began = proposing.try_acquire_for(std::chrono::seconds(60));
        const int reply = client.ask(OpenImage{"ct"});
        mayGoOn.release();
        QVERIFY(began && reply == 0);
        client.ask(OpenStudy{"study"});
        QVERIFY(client.until([&] { return client.readyCase == "c"; }));
    }

    void aFailedRequestChangesNothing() {
        Shelf shelf;
        Client client(stubServices(shelf));
        for (const Command& early : std::vector<Command>{click({}), Undo{}, Submit{}, SetLearning{}, AddLabel{"x"}})
            QCOMPARE(client.ask(early), -1);
        client.ask(OpenStudy{"study"});
        client.ask(click({0, 0, 0}));
        const auto state = [&] {
            return std::tuple(client.caseId, client.mask->voxels, client.labels, client.draft.prompts, shelf.labels,
                              shelf.histories["a"], shelf.cases);
        };
        const auto before = state();
        const auto brush = [](double radiusMm) { return Paint{"liver", {{1, 1, 1}}, radiusMm}; };
        for (const Command& bad :
             std::vector<Command>{click({12, 0, 0}),
                                  click({0, -1, 0}),
                                  click({}, "spleen"),
                                  AddPrompt{"liver"},
                                  AddPrompt{"liver", PromptKind::Box, {{}}},
                                  AddPrompt{"liver", PromptKind::Lasso, {{0, 0, 0}, {2, 1, 1}, {4, 2, 2}}},
                                  brush(-1),
                                  brush(1e9),
                                  brush(std::nan("")),
                                  Paint{"liver", {}},
                                  Paint{"liver", {{}}, 1, false, 3},
                                  Grow{"liver", {}, {}},
                                  RemovePrompt{9},
                                  Propose{},
                                  AddLabel{"LIVER"},
                                  SetLock{"x"},
                                  OpenCase{"bad"},
                                  OpenCase{"z"},
                                  OpenImage{"bad"},
                                  OpenImage{"ct", {}, {{"x", 1}, {"y", 1}}},
                                  Save{"c"},
                                  OpenStudy{"other", "bad", {{"new", 2}}},
                                  OpenStudy{"study", "c", {{"new", 5}}}}) {
            QCOMPARE(client.ask(bad), -1);
            QVERIFY2(state() == before, client.failure.c_str());
        }
        shelf.full = true;
        for (const Command& unstored :
             std::vector<Command>{click({5, 5, 5}), dab({5, 5, 5}), Undo{}, AddLabel{"x"}, SetLock{"liver"}, Submit{},
                                  OpenStudy{"study", "c", {{"x", 1}}}}) {
            QCOMPARE(client.ask(unstored), -1);
            QVERIFY(state() == before);
        }
        shelf.full = false;
        QCOMPARE(client.ask(click({5, 5, 5})), 8);
    }

    void editsOnAFullDiskWaitInMemoryAndAreAllStoredLater() {
        for (unsigned seed = 0; seed < 20; ++seed) {
            Shelf shelf;
            Services services = stubServices(shelf);
            services.holdsUnstoredEdits = true;
            services.watchInterval = std::chrono::milliseconds(2);
            Client client(services);
            client.ask(OpenStudy{"study"});
            Chance chance(seed);
            for (int step = 0; step < 24; ++step) {
                shelf.full = step % 12 >= 4;
                const VoxelIndex at = chance.voxel(scanGrid);
                QVERIFY(client.ask(std::vector<Command>{dab(at), click(at), Undo{}, Undo{}, Redo{}}[chance.below(5)]) >=
                        0);
            }
            if (client.storageProblem.empty()) client.ask(dab({}));
            QVERIFY(!client.draft.stored && client.storageProblem.ends_with("The disk is full."));
            for (const Command& leaving :
                 std::vector<Command>{OpenCase{"c"}, OpenImage{"ct"}, OpenNextCase{}, Submit{}})
                QCOMPARE(client.ask(leaving), -1);
            shelf.full = false;
            QVERIFY(client.until([&] { return client.storageProblem.empty(); }) && client.draft.stored);

            Client later(stubServices(shelf));
            later.ask(OpenStudy{"study"});
            for (int step = 0; step < 4; ++step) {
                QVERIFY(later.mask->voxels == client.mask->voxels && later.draft.prompts == client.draft.prompts);
                QCOMPARE(later.ask(Redo{}), client.ask(Redo{}));
            }
        }
    }

    void heldEditsAreGivenUpOnlyIfAnotherCaseOpens() {
        for (const Command& leaving : std::vector<Command>{OpenStudy{.folder = "other", .discardsHeldEdits = true},
                                                           OpenStudy{.folder = "study", .discardsHeldEdits = true},
                                                           OpenImage{.image = "ct", .discardsHeldEdits = true}}) {
            Shelf shelf;
            shelf.labels[0].colour = {9, 9, 9};  // Or opening would have one to store.
            Services services = stubServices(shelf);
            services.holdsUnstoredEdits = true;
            Client client(services);
            client.ask(OpenStudy{"study"});
            shelf.full = true;
            client.ask(dab({}));
            QCOMPARE(client.ask(OpenImage{.image = "bad", .discardsHeldEdits = true}), -1);
            QVERIFY(client.mask->voxels[0] == 5 && client.ask(OpenCase{"c"}) == -1);
            QVERIFY2(client.ask(leaving) == 0, client.failure.c_str());
            QVERIFY(client.mask->voxels[0] == 0 && client.storageProblem.empty());
        }
    }

    void workOnACaseNeverListsTheOthersAgain() {
        Shelf shelf;
        Client client(stubServices(shelf));
        client.ask(OpenStudy{"study"});
        for (const Command& command :
             std::vector<Command>{dab({}), Undo{}, Redo{}, SetComment{"c", "?"}, Submit{true}, SetFlag{},
                                  MarkAbsent{"liver"}, QueryStatus{}, OpenCase{"a"}})
            QVERIFY(client.ask(command) >= 0);
        QCOMPARE(client.wholeLists, 1);
        QVERIFY(client.study.cases.front() == shelf.cases.front() && client.study.cases.back() == shelf.cases.back());
    }

    void aSecondImageIsResampledByPosition() {
        const auto ramp = [](WorldPoint at) { return static_cast<float>(100 + at.x + 3 * at.y - 2 * at.z); };
        Shelf shelf;
        Services services = stubServices(shelf);
        services.readImage = [&](const std::filesystem::path& file) {
            Image image{.grid = {{9, 9, 2},
                                 {3, 2.5, 4},
                                 {file.filename() == "far" ? 500.0 : -2.0, -10, 4},
                                 {0.8, -0.6, 0, 0.6, 0.8, 0, 0, 0, -1}},
                        .channels = 2,
                        .min = -1000};
            for (const float sign : {1.0F, -1.0F})
                for (const VoxelIndex at : voxelsOf(image.grid.bounds()))
                    image.voxels.push_back(sign * ramp(image.grid.pointAt(at)));
            return image;
        };
        Client client(services);
        client.ask(OpenStudy{"study"});
        QVERIFY(client.ask(LoadFusion{"far"}) == -1 && client.failure.find("far: lies nowhere") != std::string::npos);
        QCOMPARE(client.ask(LoadFusion{"pet"}), 0);
        for (const VoxelIndex at : voxelsOf({{0, 0, 0}, {7, 6, 5}})) {
            QVERIFY(std::abs(client.fusion->channel(0)[scanGrid.offsetOf(at)] - ramp(scanGrid.pointAt(at))) < 1e-3);
            QVERIFY(std::abs(client.fusion->channel(1)[scanGrid.offsetOf(at)] + ramp(scanGrid.pointAt(at))) < 1e-3);
        }
        QCOMPARE(client.fusion->channel(0)[scanGrid.offsetOf({3, 3, 7})], -1000);
    }

    void aLoneVolumeNamesItsValuesAndGuardsItsSource() {
        Shelf shelf;
        QTemporaryFile scan;
        QVERIFY(scan.open());
        const std::filesystem::path file = scan.fileName().toStdString();
        Client client(stubServices(shelf));
        QCOMPARE(client.ask(OpenImage{file, "mask", {{"liver", 5}}}), 0);
        QVERIFY(client.labels.back().name == "label 40" && client.draft.stored);
        client.ask(dab({}));
        QCOMPARE(client.ask(Save{file.parent_path() / "." / file.filename()}), -1);
        QVERIFY(!client.draft.stored);
        QCOMPARE(client.ask(Save{"out"}), 0);
        QVERIFY(client.draft.stored);
        client.ask(Undo{});
        client.ask(dab({1, 1, 1}));
        QVERIFY(!client.draft.stored);
    }

    void choosesTheModel_data() {
        QTest::addColumn<QString>("live");
        QTest::addColumn<QString>("chosen");
        QTest::addColumn<QString>("starter");
        QTest::addColumn<int>("liver");
        QTest::addColumn<int>("spleen");
        QTest::newRow("starter alone") << "" << "" << "starter" << 8 << 8;
        QTest::newRow("live model for what it has learned") << "good" << "" << "starter" << 27 << 8;
        QTest::newRow("not while it is weak") << "weak" << "" << "starter" << 8 << 8;
        QTest::newRow("unless there is no other") << "weak" << "" << "bad" << 27 << -1;
        QTest::newRow("a broken live model") << "bad" << "" << "starter" << 8 << 8;
        QTest::newRow("chosen, however weak") << "" << "weak" << "starter" << 27 << 8;
        QTest::newRow("chosen and class-agnostic") << "good" << "starter" << "bad" << 8 << 8;
        QTest::newRow("a broken choice is not replaced") << "good" << "bad" << "starter" << -1 << -1;
    }
    void choosesTheModel() {
        QFETCH(QString, live);
        QFETCH(QString, chosen);
        QFETCH(QString, starter);
        Shelf shelf;
        if (!live.isEmpty()) shelf.versions = {{.id = 1, .file = live.toStdString(), .promoted = true}, {2, "bad"}};
        Services services = stubServices(shelf);
        services.chosenModel = chosen.toStdString();
        services.starterModel = starter.toStdString();
        Client client(services);
        QCOMPARE(client.ask(OpenStudy{"study", "", {{"spleen", 1}}}), 0);
        QTEST(client.ask(click({0, 0, 0})), "liver");
        QTEST(client.ask(click({5, 5, 5}, "spleen")), "spleen");
    }

    void submitOpensTheNextCaseWithAProposal() {
        Shelf shelf;
        shelf.versions = {{.id = 1, .file = "good", .promoted = true}};
        Client client(stubServices(shelf));
        client.ask(OpenStudy{"study"});
        QCOMPARE(client.ask(Submit{true}), 2);
        QVERIFY(client.caseId == "c" && client.mask->voxels[1] == 5 && client.noticed("\"bad\" was skipped"));
        QCOMPARE(client.ask(Submit{true}), 0);
        QVERIFY(client.caseId == "c" && client.noticed("The case is submitted. bad: is truncated"));
        QCOMPARE(client.study.cases[1].failure, "bad: is truncated.");
        shelf.cases[1].state = CaseState::Done;
        client.ask(RescanStudy{});
        QCOMPARE(client.ask(Submit{true}), 0);
        QVERIFY(client.noticed("Every case is done"));
    }
};

}  // namespace limn::engine_test

LIMN_SUITE(limn::engine_test, EngineTest)
#include "EngineTest.moc"
