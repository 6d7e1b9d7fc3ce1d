#include <QTest>
#include <atomic>
#include <future>
#include <thread>

#include "engine/core/Error.h"
#include "engine/core/segmenter/Models.h"
#include "tests/Suite.h"
#include "tests/engine/core/Scenes.h"

namespace limn::models_test {

using namespace limn::test;

const Grid grid{.size = {12, 12, 12}};
const LabelScheme labels{{"organ", 1}, {"other", 2}};
const Prompt click{.label = 1, .points = {{}}};

struct ScriptedModel : StubModel {
    std::function<void(const Image&, const std::stop_token&)> whilePreparing;
    std::optional<std::set<PromptKind>> prompts;

    [[nodiscard]] Capabilities capabilities() const override {
        Capabilities can = StubModel::capabilities();
        can.prompts = prompts.value_or(can.prompts);
        return can;
    }
    [[nodiscard]] std::unique_ptr<InferenceSession> prepare(const Image& scan, const std::stop_token& stop) override {
        if (whilePreparing) whilePreparing(scan, stop);
        return StubModel::prepare(scan, stop);
    }
};

std::shared_ptr<const Image> scanOf(float value) {
    return std::make_shared<const Image>(Image{.grid = grid, .voxels = std::vector(grid.voxelCount(), value)});
}

void waitFor(const std::stop_token& stop) {
    std::promise<void> stopped;
    const std::stop_callback signal(stop, [&] { stopped.set_value(); });
    stopped.get_future().wait();
}

/// The starter advises everything. The study's model knows the organ, and advises a row as long as the scan's value.
struct Bench {
    Bench() {
        models.setLive("live");
        models.open(scanOf(3));
    }

    std::unique_ptr<Segmenter> load(const std::filesystem::path& file) {
        auto model = std::make_unique<ScriptedModel>();
        if (file == "starter") return model;
        live = model.get();
        live->about = {.labels = {labels[0]}, .dice = {{"organ", 0.9}}};
        live->advise = [&stub = *live](const PromptRequest&) {
            return filled({{}, {static_cast<int>(stub.lastScan->voxels[0]), 1, 1}});
        };
        return model;
    }
    std::size_t changedBy(const Prompt& prompt) {
        return changedVoxels(models.planPrompt(draft, labels, prompt).edit.runs);
    }
    /// Returns when the live model is in a preparation that ends only once it is stopped.
    std::stop_token startEndlessPreparation() {
        live->whilePreparing = [this](const Image&, const std::stop_token& stop) {
            if (++preparations > 1) return;
            started.set_value(stop);
            waitFor(stop);
        };
        models.prepare();
        return startSignal.get();
    }

    ScriptedModel* live = nullptr;
    std::atomic<int> preparations = 0;
    std::promise<std::stop_token> started;
    std::future<std::stop_token> startSignal = started.get_future();
    Draft draft{LabelMap(grid)};
    Models models{[this](const auto& file) { return load(file); }, "starter", {}};
};

/// The study's model calls the organ 7, and gives evidence that is marked with the scan's value.
struct EvidenceBench {
    explicit EvidenceBench(bool takesPrompts = false) : liveTakesPrompts(takesPrompts) {
        models.setLive("live");
        models.open(scanOf(3));
    }

    std::unique_ptr<Segmenter> load(const std::filesystem::path& file) {
        auto model = std::make_unique<StubModel>();
        model->advise = [this, file](const PromptRequest& request) {
            answeredBy = file;
            logOdds = request.logOdds ? request.logOdds({}) : std::vector<float>();
            return Region();
        };
        if (file == "starter") return model;
        model->about = {.labels = {{"elsewhere", 1}, {"Organ", 7}}, .dice = dice, .takesPrompts = liveTakesPrompts};
        model->evidence = [this](const Image& scan) {
            if (scan.voxels[0] < 0) throw Error("There is no room for the evidence.");
            ++gathered;
            return StubEvidence({{1, {1, 1, 1}, 2}, {7, {5, 5, 5}, 3}}, scan.voxels[0]);
        };
        return model;
    }
    std::vector<float> logOddsFor(const Prompt& prompt, int choice = 0) {
        std::ignore = models.planPrompt(Draft(LabelMap(grid)), labels, prompt, {}, choice);
        return logOdds;
    }

    bool liveTakesPrompts;
    decltype(ModelInfo::dice) dice{{"Organ", 0.9}};
    int gathered = 0;
    std::filesystem::path answeredBy;
    std::vector<float> logOdds;
    Models models{[this](const auto& file) { return load(file); }, "starter", {}};
};

class ModelsTest : public QObject {
    Q_OBJECT

private slots:
    void aScanIsPreparedOnceUnaskedAndOnAnotherThread() {
        Bench bench;
        std::thread::id preparedOn;
        bench.live->whilePreparing = [&](const Image&, const std::stop_token&) {
            preparedOn = std::this_thread::get_id();
            if (++bench.preparations == 1) bench.started.set_value(std::stop_token());
        };
        bench.live->proposal = [](const Image& scan) { return LabelMap(scan.grid); };
        bench.models.prepare();
        bench.startSignal.wait();
        bench.models.prepare();
        QCOMPARE(bench.changedBy(click) + bench.changedBy(click), 6U);
        QVERIFY(bench.models.planProposal(bench.draft, labels).edit.runs.empty());
        QCOMPARE(bench.preparations.load(), 1);
        QVERIFY(preparedOn != std::this_thread::get_id());
    }

    void aClickIsAboutTheOpenScanAndTheLiveModel() {
        Bench bench;
        QCOMPARE(bench.changedBy(click), 3U);
        bench.models.open(scanOf(5));
        QCOMPARE(bench.changedBy(click), 5U);
        bench.models.setLive({});
        QCOMPARE(bench.changedBy(click), grid.voxelCount());
    }

    void leavingAScanStopsItsPreparationAndFreesIt() {
        Bench bench;
        std::shared_ptr<const Image> scan = scanOf(4);
        const std::weak_ptr left = scan;
        bench.models.open(std::move(scan));
        bench.startEndlessPreparation();
        bench.models.open(scanOf(7));
        QCOMPARE(bench.changedBy(click), 7U);
        QVERIFY(left.expired());
    }

    void theEndStopsAPreparation() {
        std::stop_token given;
        {
            Bench bench;
            given = bench.startEndlessPreparation();
            QVERIFY(!given.stop_requested());
        }
        QVERIFY(given.stop_requested());
    }

    void theStarterDoesNotWaitAndAStoppedSessionIsNotUsed() {
        Bench bench;
        bench.startEndlessPreparation();
        QCOMPARE(bench.changedBy({.label = 2, .points = {{}}}), grid.voxelCount());
        QCOMPARE(bench.changedBy(click), 3U);
        QCOMPARE(bench.preparations.load(), 2);
    }

    void aClickKeepsWhatALoneStarterHasPrepared() {
        std::vector<std::stop_token> preparations;
        const auto load = [&](const std::filesystem::path& /*file*/) {
            auto model = std::make_unique<ScriptedModel>();
            model->whilePreparing = [&](const Image&, const std::stop_token& stop) { preparations.push_back(stop); };
            return model;
        };
        Models models(load, "starter", {});
        models.open(scanOf(3));
        models.prepare();
        QCOMPARE(changedVoxels(models.planPrompt(Draft(LabelMap(grid)), labels, click).edit.runs), grid.voxelCount());
        QCOMPARE(preparations.size(), 1U);
        QVERIFY(preparations.front().stop_possible() && !preparations.front().stop_requested());
    }

    void aRequestReportsWhatFailedInTheBackground() {
        Bench bench;
        bench.live->whilePreparing = [&](const Image&, const std::stop_token&) {
            if (++bench.preparations <= 2) throw Error("No room.");
        };
        bench.models.prepare();
        QVERIFY_THROWS_EXCEPTION(Error, bench.changedBy(click));
        QCOMPARE(bench.changedBy(click), 3U);
    }

    void aPromptOfAKindThatTheModelLacksGoesToTheStarter() {
        Bench bench;
        bench.live->prompts = {{PromptKind::Click}};
        QCOMPARE(bench.changedBy(click), 3U);
        QCOMPARE(bench.changedBy({PromptKind::Box, 1, true, {{0, 0, 0}, {3, 3, 3}}}), 64U);
    }

    void theStartersAnswersFollowThoseOfAStudyModel() {
        Bench bench;
        bench.live->answers = 2;
        QCOMPARE(bench.models.answerCount(labels, click), 3);
        QCOMPARE(bench.models.answerCount(labels, {.label = 2, .points = {{}}}), 1);
        const auto changedBy = [&](int choice) {
            return changedVoxels(bench.models.planPrompt(bench.draft, labels, click, {}, choice).edit.runs);
        };
        QCOMPARE(changedBy(1), 3U);
        QCOMPARE(changedBy(2), grid.voxelCount());
    }

    void theStarterAnswersWithTheEvidenceForItsLabel() {
        EvidenceBench bench;
        QCOMPARE(bench.logOddsFor(click), (std::vector<float>{7, 3}));
        QVERIFY(bench.answeredBy == "starter" && bench.models.answerCount(labels, click) == 1);
        QVERIFY(bench.logOddsFor({.label = 2, .points = {{}}}).empty());
        QCOMPARE(bench.logOddsFor(click), (std::vector<float>{7, 3}));
        QCOMPARE(bench.gathered, 1);
    }

    void theStarterAnswersAloneBesideAWeakOrFailingModel() {
        EvidenceBench bench;
        bench.models.open(scanOf(-1));
        QVERIFY(bench.logOddsFor(click).empty() && bench.answeredBy == "starter");
        bench.models.open(scanOf(3));
        for (const auto& dice : {decltype(bench.dice){{"Organ", 0.59}, {"elsewhere", 0.9}}, {}}) {
            bench.dice = dice;
            bench.models.setLive("weak");
            QVERIFY(bench.logOddsFor(click).empty());
        }
    }

    void aModelThatGivesEvidenceAnswersAfterTheStarter() {
        EvidenceBench bench(true);
        QCOMPARE(bench.models.answerCount(labels, click), 2);
        bench.logOddsFor(click, 0);
        QVERIFY(bench.answeredBy == "starter");
        bench.logOddsFor(click, 1);
        QVERIFY(bench.answeredBy == "live");
    }

    void anotherScanOrModelDropsTheEvidence() {
        EvidenceBench bench;
        bench.logOddsFor(click);
        bench.models.open(scanOf(5));
        QCOMPARE(bench.logOddsFor(click), (std::vector<float>{7, 5}));
        bench.models.setLive("newer");
        bench.logOddsFor(click);
        QCOMPARE(bench.gathered, 3);
        bench.models.setLive({});
        QVERIFY(bench.logOddsFor(click).empty());
    }

    void onlyTheLiveModelsEvidenceIsAdopted() {
        EvidenceBench bench;
        bench.models.adoptEvidence("live", std::make_shared<StubEvidence>(std::vector<UnsurePlace>(), 8.0F));
        bench.models.adoptEvidence("older", std::make_shared<StubEvidence>(std::vector<UnsurePlace>(), 9.0F));
        QCOMPARE(bench.logOddsFor(click), (std::vector<float>{7, 8}));
        QCOMPARE(bench.gathered, 0);
    }

    void unsurePlacesAreInTheCasesValues() {
        EvidenceBench bench;
        QVERIFY((bench.models.unsurePlaces(labels) == std::vector<UnsurePlace>{{1, {5, 5, 5}, 3}}));
        bench.models.setLive({});
        QVERIFY(bench.models.unsurePlaces(labels).empty());
    }

    void promptsArriveAsTheyWereDrawn() {
        Bench bench;
        const Prompt box{PromptKind::Box, 1, true, {{9, 2, 4}, {1, 8, 4}}};
        const Prompt lasso{PromptKind::Lasso, 1, true, {{1, 1, 7}, {9, 2, 7}, {8, 9, 7}, {2, 7, 7}}};
        std::vector<Prompt> seen;
        bench.live->advise = [&](const PromptRequest& request) {
            seen = request.layer.prompts();
            seen.push_back(request.prompt);
            return Region();
        };
        for (const Prompt& prompt : {box, lasso})
            bench.draft.push(bench.models.planPrompt(bench.draft, labels, prompt).edit);
        for (Prompt& prompt : seen) prompt.id = 0;
        QVERIFY(seen == std::vector({box, lasso}));
    }
};

}  // namespace limn::models_test

LIMN_SUITE(limn::models_test, ModelsTest)
#include "ModelsTest.moc"
