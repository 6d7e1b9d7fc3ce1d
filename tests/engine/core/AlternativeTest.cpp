#include <QTest>
#include <atomic>

#include "tests/Suite.h"
#include "tests/engine/core/EngineRig.h"

namespace limn::alternative_test {

using namespace limn::test;

const AddPrompt click{.label = "liver", .points = {{0, 0, 0}}};
const Paint dab{.label = "liver", .path = {{11, 9, 7}}};

/// A study whose starter answers with rows of the given lengths, from the anchor on. It fails at a negative one.
struct Bench {
    explicit Bench(std::vector<int> answers = {10, 11, 0, 4, 7}, const char* live = nullptr)
        : lengths(std::move(answers)) {
        shelf.labels.push_back({"spleen", 6});
        if (live != nullptr) shelf.versions = {{.id = 1, .file = live, .promoted = true}};
        restart();
    }

    void restart() {
        Services services = stubServices(shelf);
        services.loadModel = [this](const auto& file) { return file == "starter" ? starter() : loadStub(file); };
        client.emplace(services);
        client->ask(OpenStudy{"study"});
    }
    [[nodiscard]] std::unique_ptr<Segmenter> starter() {
        auto model = std::make_unique<StubModel>();
        model->answers = static_cast<int>(lengths.size());
        model->advise = [this](const PromptRequest& request) {
            ++asked;
            const int length = lengths.at(request.choice);
            if (length < 0) throw Error("The model broke.");
            const VoxelIndex from = request.anchor;
            return filled({from, {from.i + length, from.j + 1, from.k + 1}});
        };
        return model;
    }
    /// The liver's voxels after the command, or -1 if it failed.
    int after(Command command) { return client->ask(std::move(command)) < 0 ? -1 : liver(); }
    [[nodiscard]] int liver() const { return static_cast<int>(std::ranges::count(client->mask->voxels, 5)); }
    [[nodiscard]] bool shows(std::size_t number, std::optional<std::size_t> count = {}) const {
        return client->draft.answer == ShownAnswer{number, count};
    }
    /// Whether an alternative fails for this reason, and changes nothing.
    bool refuses(std::string_view why) {
        const auto state = [&] {
            return std::tuple(client->mask->voxels, client->draft.prompts, shelf.histories["a"]);
        };
        const auto before = state();
        return client->ask(Alternative{}) == -1 && client->failure.find(why) != std::string::npos && state() == before;
    }

    std::vector<int> lengths;
    std::atomic<int> asked = 0;
    Shelf shelf;
    std::optional<Client> client;
};

class AlternativeTest : public QObject {
    Q_OBJECT

private slots:
    void answersThatDifferComeRoundAndAreComputedOnce() {
        Bench bench;
        QVERIFY(bench.after(click) == 10 && bench.shows(1) && bench.asked == 1);
        QVERIFY(bench.after(Alternative{}) == 4 && bench.shows(2) && bench.asked == 4);
        QVERIFY(bench.after(Alternative{}) == 7 && bench.shows(3, 3));
        QVERIFY(bench.after(Alternative{}) == 10 && bench.shows(1, 3));
        QCOMPARE(bench.client->ask(Alternative{}), 6);
        QVERIFY(bench.shows(2, 3) && bench.asked == 5 && bench.client->draft.prompts.size() == 1);
    }

    void undoGoesBackAnAnswerAndThenTakesThePrompt() {
        Bench bench;
        for (const Command& command : std::vector<Command>{click, Alternative{}, Alternative{}}) bench.after(command);
        QVERIFY(bench.after(Undo{}) == 4 && bench.shows(2, 3));
        QVERIFY(bench.after(Undo{}) == 10 && bench.shows(1, 3));
        QVERIFY(bench.after(Undo{}) == 0 && !bench.client->draft.answer && bench.client->draft.prompts.empty());
        for (const int voxels : {10, 4}) QCOMPARE(bench.after(Redo{}), voxels);
        QCOMPARE(bench.after(Alternative{}), 7);
        QCOMPARE(bench.after(RemovePrompt{1}), 0);
    }

    void aPromptHasItsAnswersAgainOnceLaterEditsAreUndone() {
        Bench bench;
        const AddPrompt second{.label = "liver", .points = {{0, 5, 5}}};
        for (const Command& command : std::vector<Command>{click, second, Alternative{}, dab, Undo{}, Undo{}, Undo{}})
            bench.after(command);
        QVERIFY(bench.after(Alternative{}) == 4 && bench.client->mask->voxels[0] == 5);
    }

    void anotherLabelGetsBackWhatOnlyTheFormerAnswerTook() {
        Bench bench({10, 4});
        bench.after(AddPrompt{"spleen", PromptKind::Box, {{2, 0, 0}, {11, 1, 1}}});
        bench.after(AddPrompt{.label = "spleen", .points = {{2, 0, 0}}});
        const auto spleen = std::ranges::count(bench.client->mask->voxels, 6);
        bench.after(AddPrompt{.label = "liver", .points = {{3, 0, 0}}});
        QCOMPARE(bench.after(Alternative{}), 4);
        QCOMPARE(std::ranges::count(bench.client->mask->voxels, 6), spleen - 4);
    }

    void theStartersAnswersFollowAStudyModels() {
        Bench bench({10, 4}, "good");
        QCOMPARE(bench.after(click), 27);
        for (const int voxels : {10, 4, 27}) QCOMPARE(bench.after(Alternative{}), voxels);
    }

    void aLoneAnswerStaysAndAddsNoUndoStep() {
        Bench bench({10, 11, 0});
        bench.after(click);
        QVERIFY(bench.after(Alternative{}) == 10 && bench.shows(1, 1) && bench.client->noticed("no other answer"));
        QCOMPARE(bench.after(Undo{}), 0);
    }

    void queuedAlternativesAreStoredInTurn() {
        Bench bench;
        for (const Command& command : std::vector<Command>{click, Alternative{}, Alternative{}, dab, Alternative{}})
            bench.client->engine.post(command);
        bench.restart();
        QVERIFY(bench.liver() == 8 && bench.client->draft.prompts.size() == 1);
        for (const int voxels : {7, 4, 10, 0}) QCOMPARE(bench.after(Undo{}), voxels);
    }

    void itSaysWhyItCannot() {
        Bench bench;
        QVERIFY(bench.refuses("The last edit was not"));
        bench.after(click);
        bench.after(dab);
        QVERIFY(bench.refuses("The last edit was not"));
        bench.after(Undo{});

        bench.after(SetLock{"spleen"});
        QVERIFY(bench.refuses("or the overwrite rule has changed"));
        bench.after(SetLock{"spleen", false});
        bench.after(SetOverwrite{{Overwrite::None}});
        QVERIFY(bench.refuses("or the overwrite rule has changed"));
        bench.after(SetOverwrite{{Overwrite::All, "", {"spleen"}}});  // Hidden, but no more protected than it was.

        bench.shelf.full = true;
        QVERIFY(bench.refuses("The disk is full"));
        bench.shelf.full = false;
        QVERIFY(bench.after(Alternative{}) == 4 && bench.shows(2));

        bench.after(OpenCase{"c"});
        QVERIFY(bench.refuses("The last edit was not"));
        QCOMPARE(bench.after(OpenCase{"a"}), 4);
        QVERIFY(bench.refuses("opened again"));
    }

    void aModelThatFailsLeavesTheDraftAsItWas() {
        Bench bench({10, -1});
        bench.after(click);
        QVERIFY(bench.refuses("The model broke."));
        QCOMPARE(bench.client->ask(ClearLabel{"liver"}), 10);
    }
};

}  // namespace limn::alternative_test

LIMN_SUITE(limn::alternative_test, AlternativeTest)
#include "AlternativeTest.moc"
