#include <QTest>
#include <atomic>
#include <semaphore>

#include "engine/core/edit/Replacement.h"
#include "tests/Suite.h"
#include "tests/engine/core/EngineRig.h"

namespace limn::proposal_test {

using namespace limn::test;

const std::vector<UnsurePlace> unsure{{5, {2, 2, 5}, 2}, {5, {9, 7, 5}, 2}};

/// As the window has it. The live model proposes ten voxels of the first row, and is unsure of two places.
struct Bench {
    Bench() {
        shelf.cases = {{"a"}, {"b"}, {"c"}, {"d", CaseState::Done}};
        shelf.versions = {{1, "v1", 1, 0.7, true}};
        for (const CaseSummary& item : shelf.cases) {  // So that no thread adds to these while another reads.
            shelf.histories[item.id] = {};
            shelf.absent[item.id] = {};
        }
        services.preloadsNextCase = true;
        services.loadModel = [this](const std::filesystem::path& file) {
            auto model = std::make_unique<StubModel>();
            model->advise = [](const PromptRequest& /*request*/) { return Region(); };
            if (file == "starter") return model;
            model->about = {.labels = {{"liver", 1}}, .dice = {{"liver", 0.9}}, .takesPrompts = false};
            model->proposal = [this](const Image& image) {
                whileProposing();
                LabelMap mask(image.grid);
                fill(mask, {{}, {10, 1, 1}}, 1);
                return mask;
            };
            model->evidence = [this](const Image& /*image*/) {
                whileGathering();
                return StubEvidence({{1, unsure[0].at, 2}, {1, unsure[1].at, 2}});
            };
            return model;
        };
    }

    Shelf shelf;
    Services services = stubServices(shelf);
    std::function<void()> whileProposing = [] {}, whileGathering = [] {};
};

Paint dab(VoxelIndex voxel, bool erase = false) {
    return {.label = "liver", .path = {voxel}, .radiusMm = 0, .erase = erase};
}

class ProposalTest : public QObject {
    Q_OBJECT

private slots:
    void aNewCaseGetsItsProposalHoweverItIsOpened() {
        Bench bench;
        Client client(bench.services);
        QCOMPARE(client.ask(OpenStudy{"study"}), 10);
        QCOMPARE(client.ask(OpenCase{"c"}), 10);
        QCOMPARE(client.ask(OpenCase{"d"}), 0);
        QCOMPARE(client.ask(OpenCase{"a"}), 0);
        QVERIFY(client.ask(Undo{}) == 10 && !client.draft.canUndo);
    }

    void anUndoneProposalDoesNotComeBack() {
        Bench bench;
        Client client(bench.services);
        client.ask(OpenStudy{"study", "b"});
        client.ask(Undo{});
        client.ask(OpenCase{"a"});
        bench.shelf.cases[1].state = CaseState::New;  // As a study on disk has it.
        client.ask(RescanStudy{});
        QVERIFY(client.ask(OpenNextCase{}) == 0 && client.caseId == "b" && client.draft.canRedo);
    }

    void aLabelThatIsMarkedAbsentIsNotProposed() {
        Bench bench;
        bench.shelf.absent["b"] = {1};
        Client client(bench.services);
        client.ask(OpenStudy{"study", "a"});
        QCOMPARE(client.ask(OpenCase{"b"}), 0);
    }

    void aPlainScriptGetsOneOnlyForTheNextCase() {
        Bench bench;
        bench.services.preloadsNextCase = false;
        Client client(bench.services);
        QCOMPARE(client.ask(OpenStudy{"study"}), 0);
        QCOMPARE(client.ask(OpenNextCase{}), 10);
    }

    void pickingAnotherCaseEndsTheProposal() {
        Bench bench;
        std::binary_semaphore began(0), mayGoOn(0);
        std::atomic<int> proposals = 0;
        bench.whileProposing = [&] {
            if (++proposals > 1) return;
            began.release();
            mayGoOn.acquire();
        };
        Client client(bench.services);
        client.engine.post(OpenStudy{"study"});
        const bool proposing = began.try_acquire_for(std::chrono::seconds(60));
        const RequestId picked = client.engine.post(OpenCase{"c"});
        mayGoOn.release();
        QVERIFY(proposing && client.until([&] { return client.replies.contains(picked); }));
        QVERIFY(client.replies[picked] == 10 && bench.shelf.histories["a"].first.empty() && client.notices.empty());
    }

    void aPreloadedCaseBringsItsEvidence() {
        Bench bench;
        bench.shelf.cases.resize(2);
        std::atomic<int> gathered = 0;
        bench.whileGathering = [&] { ++gathered; };
        Client client(bench.services);
        client.ask(OpenStudy{"study"});
        QVERIFY(client.until([&] { return client.readyCase == "b" && !client.unsurePlaces.empty(); }));
        const int before = gathered;
        QCOMPARE(client.ask(OpenCase{"b"}), 10);
        QCOMPARE(client.ask(AddPrompt{.label = "liver", .points = {{5, 5, 2}}}), 1);
        QCOMPARE(gathered.load(), before);
    }

    void anUnsurePlaceDropsOutOnceItIsWorkedIn() {
        Bench bench;
        Client client(bench.services);
        client.ask(OpenStudy{"study"});
        QVERIFY(client.until([&] { return client.unsurePlaces == unsure; }));
        client.ask(dab({4, 4, 5}));  // In its box, but not in its sphere.
        QVERIFY(client.unsurePlaces == unsure);
        client.ask(dab({2, 2, 7}));
        QVERIFY(client.unsurePlaces == std::vector{unsure[1]});
        client.ask(AddPrompt{.label = "liver", .points = {{9, 7, 5}}, .include = false});
        QVERIFY(client.unsurePlaces.empty());
        client.ask(Undo{});
        client.ask(OpenCase{"a"});
        client.ask(FindUnsurePlaces{});
        QVERIFY(client.unsurePlaces == std::vector{unsure[1]});
    }

    void aHandToolDoesNotWaitForTheUnsurePlaces() {
        Bench bench;
        bench.services.preloadsNextCase = false;
        std::counting_semaphore<> mayGather(0);
        bench.whileGathering = [&] { mayGather.acquire(); };
        Client client(bench.services);
        client.ask(OpenStudy{"study"});
        const int painted = client.ask(dab(unsure[0].at));
        mayGather.release(100);
        QCOMPARE(painted, 1);
        QVERIFY(client.until([&] { return client.unsurePlaces == std::vector{unsure[1]}; }));
    }

    void aSubmitRecordsHowMuchOfTheProposalWasChanged() {
        Bench bench;
        Client client(bench.services);
        client.ask(OpenStudy{"study"});
        const auto submitted = [&] {
            client.ask(Submit{});
            return client.study.cases[0].submission->corrections;
        };
        QVERIFY((submitted() == Corrections{{5, {0, 10, true}}}));
        client.ask(dab({0, 0, 0}, true));
        client.ask(dab({1, 0, 0}));  // It has the label already.
        QVERIFY((submitted() == Corrections{{5, {1, 10, true}}}));
        client.ask(OpenCase{"c"});
        client.ask(OpenCase{"a"});
        for (const int i : {10, 11}) client.ask(dab({i, 0, 0}));
        QVERIFY((submitted() == Corrections{{5, {3, 12, false}}}));
        QCOMPARE(changedSharesOf(client.study.cases, "version 1"), std::vector{0.25});
        for (int count = 0; count < 5; ++count) client.ask(Undo{});
        QVERIFY(submitted().empty());
    }

    void whatWasDrawnBeforeOrImportedIsNoAcceptedProposal() {
        const LabelScheme labels{{"liver", 5}};
        const auto row = [](int length) {
            LabelMap mask(scanGrid);
            fill(mask, {{}, {length, 1, 1}}, 5);
            return mask;
        };
        Draft drawn{LabelMap(scanGrid)};
        drawn.push({Layer(drawn).runsSetting({{0, 0, 9}}, 5, true)});
        drawn.push(planProposal(drawn, labels, row(10), labels).edit);
        QVERIFY((correctionsOf(drawn) == Corrections{{5, {9, 10, false}}}));

        Draft imported{LabelMap(scanGrid)};
        imported.push(planProposal(imported, labels, row(10), labels).edit);
        Flattened file{row(9), labels};
        file.outlined = {5};
        imported.push(planImport(imported, labels, file).edit);
        QVERIFY((correctionsOf(imported) == Corrections{{5, {1, 10, false}}}));
    }
};

}  // namespace limn::proposal_test

LIMN_SUITE(limn::proposal_test, ProposalTest)
#include "ProposalTest.moc"
