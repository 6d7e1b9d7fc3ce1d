#include <QTest>
#include <atomic>
#include <fstream>
#include <semaphore>
#include <thread>

#include "engine/core/OutOfMemory.h"
#include "engine/core/learning/TrainerProtocol.h"
#include "engine/core/study/EffortMeter.h"
#include "tests/Suite.h"
#include "tests/engine/core/EngineRig.h"

namespace limn::background_test {

using namespace limn::test;

// Before any raw string, which moc cannot read past.
class BackgroundTest : public QObject {
    Q_OBJECT

private slots:
    void trainerHearsOfCasesAndLabels();
    void liveVersionWaitsForTheNextCaseAndIsKept();
    void aPreloadedProposalIsUsedAndItsModelRecorded();
    void newScoresAndThePlanReachTheClient();
    void annotationOutlivesTheTrainer_data();
    void annotationOutlivesTheTrainer();
    void aMissingTrainerIsRefused();
    void trainerYieldsToAClickAndEndsWithTheEngine();
    void aTrainerInTroubleIsRestarted_data();
    void aTrainerInTroubleIsRestarted();
    void theLastRestartAvoidsTheGpu();
    void aVersionThatFindsNoMemoryIsKept();
    void aShortStallIsShownAndThenForgotten();
    void learningRestsUntilASubmitAndMissesNone();
    void aRollbackWaitsForTheNextCaseAndLasts();
    void anUnreadableVersionGivesWayToTheOneBefore();
    void theLeastSureCaseComesNext();
    void anAbsenceReachesTheTrainer();
    void effortGoesToTheCaseThatCostIt();
};

/// A shell script as the trainer. `say TEXT` sends a warning, `version N` publishes one, and `stall S` has been
/// stuck for that long.
Services withTrainer(Shelf& shelf, const std::string& script) {
    Services services = stubServices(shelf);
    const std::string helpers = R"sh(
        say() { printf '{"event":"warning","message":"%s"}\n' "$(printf %s "$1" | tr '"' "'")"; }
        version() { printf '{"event":"version","id":%d,"file":"v%d","steps":1,"promoted":true}\n' "$1" "$1"; }
        epoch() { echo '{"event":"epoch","epoch":1,"steps":80,"samples":1,"seconds":1,"loss":1,"stages":{}}'; }
        stall() { printf '{"event":"heartbeat","stage":0,"caseId":"c","stalledSeconds":%d}\n' "$1"; }
    )sh";
    services.trainer.command = {"sh", "-c", helpers + script};
    return services;
}

/// The letter that ps shows, or a space once the process is gone.
char processState(int pid) {
    std::string line;
    std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), line);
    return line.empty() ? ' ' : line[line.rfind(')') + 2];
}

void BackgroundTest::trainerHearsOfCasesAndLabels() {
    Shelf shelf;
    Client client(withTrainer(shelf, R"sh(while read -r order; do
            case $order in *'"firstVersion":1'*) version 1;; esac; say "$order nice $(nice)"; done)sh"));
    client.ask(OpenStudy{"study"});
    client.ask(SetLearning{});
    QVERIFY(client.learning.state == LearningState::WaitingForCases);
    client.ask(Submit{true});
    QVERIFY(client.until([&] { return client.noticed("'order':'start'"); }));
    QVERIFY(client.learning.state == LearningState::Running && client.noticed("nice 19"));
    client.ask(Submit{});
    QVERIFY(client.until([&] { return client.noticed("\n{'order':'case','id':'c'"); }));
    client.ask(AddLabel{"spleen"});
    QVERIFY(client.until([&] { return client.noticed("'name':'spleen'"); }));
    QVERIFY(client.noticed("'firstVersion':2,'startFrom':'v1'"));
    client.ask(SetLearning{false});
    QVERIFY(client.learning.state == LearningState::Off);
}

void BackgroundTest::liveVersionWaitsForTheNextCaseAndIsKept() {
    Shelf shelf;
    shelf.cases[1].state = CaseState::Done;
    Client client(withTrainer(shelf, R"(read -r start; version 1; read -r submitted
            for id in 2 3 4 5 6 7 8; do version $id; done
            epoch; read -r more)"));
    client.ask(OpenStudy{"study"});
    client.ask(SetLearning{});
    QVERIFY(client.until([&] { return client.learning.liveVersion == 1; }));
    QVERIFY(client.learning.canPropose);
    client.ask(Propose{});
    client.ask(Submit{});
    QVERIFY(client.until([&] { return client.learning.steps == 80; }));
    QVERIFY(client.learning.liveVersion == 1);
    QVERIFY(std::ranges::equal(shelf.versions, std::array{1, 4, 5, 6, 7, 8}, {}, &ModelVersion::id));
    client.ask(OpenCase{"c"});
    QVERIFY(client.learning.liveVersion == 8);
}

void BackgroundTest::aPreloadedProposalIsUsedAndItsModelRecorded() {
    Shelf shelf;
    shelf.cases[0].state = CaseState::InProgress;  // So that it gets no proposal.
    shelf.cases[1].state = CaseState::Done;
    shelf.versions = {{1, "v1", 1, 0.7, true}};
    for (const CaseSummary& item : shelf.cases) {  // So that no thread adds to these while another reads.
        shelf.histories[item.id] = {};
        shelf.absent[item.id] = {};
    }
    std::atomic<int> proposals = 0;
    std::counting_semaphore<> newerMayPropose(0);
    Services services = withTrainer(shelf, "read -r start; version 2; while read -r more; do :; done");
    services.preloadsNextCase = true;
    // Each proposal has one voxel more than the one before it.
    services.loadModel = [&](const std::filesystem::path& file) {
        auto model = std::make_unique<StubModel>();
        model->about = {.labels = {{"liver", 1}}};
        model->proposal = [&, file](const Image& image) {
            if (file == "v2") std::ignore = newerMayPropose.try_acquire_for(std::chrono::seconds(30));
            LabelMap mask(image.grid);
            std::fill_n(mask.voxels.begin(), ++proposals, LabelValue{1});
            return mask;
        };
        return model;
    };
    Client client(services);
    client.ask(OpenStudy{"study"});
    QVERIFY(client.until([&] { return client.readyCase == "c"; }));
    client.ask(SetLearning{});
    QVERIFY(client.until([&] { return client.learning.liveVersion == 2; }));

    QCOMPARE(client.ask(OpenNextCase{}), 1);
    QCOMPARE(proposals.load(), 1);
    client.ask(Submit{});
    QCOMPARE(client.study.cases[2].submission->model, "version 1");

    newerMayPropose.release(100);
    client.ask(Propose{});
    client.ask(Submit{});
    QCOMPARE(client.study.cases[2].submission->model, "version 2");
}

void BackgroundTest::newScoresAndThePlanReachTheClient() {
    Shelf shelf;
    shelf.cases[1].state = CaseState::Done;
    const CaseScore first{"x", "t", {{5, {0.75, 0.8}}}}, second{"y", "t", {{5, {0.25, 0.3}}}};
    shelf.versions = {{.id = 1, .file = "v1", .dice = 0.75, .promoted = true, .scores = {first}}};
    Client client(withTrainer(shelf, "read -r start; echo '" + encodeNews(VersionRescored{1, {first, second}}) +
                                         "'; echo '" + encodeNews(TrainerPlan{"At 2 mm."}) + "'; read -r more"));
    client.ask(OpenStudy{"study"});
    client.ask(SetLearning{});
    QVERIFY(client.until([&] { return client.learning.plan == "At 2 mm."; }));
    for (const ModelVersion& version : {client.learning.versions->front(), shelf.versions.front()})
        QVERIFY(version.dice == 0.5 && version.scores.size() == 1 && version.latestScores().size() == 2);
}

void BackgroundTest::annotationOutlivesTheTrainer_data() {
    QTest::addColumn<QString>("script");
    QTest::addColumn<QString>("failure");
    QTest::newRow("last words") << R"(echo '{"event":"failure","message":"No luck."}'; exit 1)" << "No luck.";
    QTest::newRow("killed") << "echo noise; kill -9 $$" << "was killed";
    QTest::newRow("exit, leaving a child") << "exec 3<&0; cat <&3 >/dev/null & exit 3" << "status 3";
}
void BackgroundTest::annotationOutlivesTheTrainer() {
    QFETCH(QString, script);
    QFETCH(QString, failure);
    Shelf shelf;
    shelf.cases.push_back({std::string(1 << 20, 'z'), CaseState::Done});  // More than a socket holds unread.
    Client client(withTrainer(shelf, script.toStdString()));
    client.ask(OpenStudy{"study"});
    for (int attempt = 0; attempt < 2; ++attempt) {
        QCOMPARE(client.ask(SetLearning{}), 0);
        QVERIFY(client.until([&] { return client.learning.state == LearningState::Failed; }));
        QVERIFY2(QString::fromStdString(client.learning.failure).contains(failure), client.learning.failure.c_str());
        QCOMPARE(client.ask(AddPrompt{.label = "liver", .points = {{attempt * 4, 0, 0}}}), 8);
        QCOMPARE(client.ask(Submit{}), 0);
        QVERIFY(client.until([&] { return client.learning.state == LearningState::Failed; }));
    }
}

void BackgroundTest::aMissingTrainerIsRefused() {
    Shelf shelf;
    shelf.cases[1].state = CaseState::Done;
    Services services = stubServices(shelf);
    services.trainer.command = {"./no such trainer"};
    Client client(services);
    client.ask(OpenStudy{"study"});
    QCOMPARE(client.ask(SetLearning{}), -1);
    QVERIFY(client.failure.find("no such trainer") != std::string::npos);
}

void BackgroundTest::trainerYieldsToAClickAndEndsWithTheEngine() {
    Shelf shelf;
    shelf.cases[1].state = CaseState::Done;
    std::atomic<int> pid = 0;
    std::atomic<bool> stopped = false;
    Services services = withTrainer(shelf, R"(say $$; while read -r order; do say "$order"; done)");
    services.loadModel = [&](const auto&) {
        auto model = std::make_unique<StubModel>();
        model->advise = [&](const PromptRequest&) {
            const auto patience = std::chrono::steady_clock::now() + std::chrono::seconds(30);
            while (processState(pid) != 'T' && std::chrono::steady_clock::now() < patience) std::this_thread::yield();
            stopped = processState(pid) == 'T';
            return Region();
        };
        return model;
    };
    {
        Client client(services);
        client.ask(OpenStudy{"study"});
        client.ask(SetLearning{});
        QVERIFY(client.until([&] { return client.noticed("'order':'start'"); }));
        pid = std::stoi(client.notices);
        QCOMPARE(client.ask(AddPrompt{.label = "liver", .points = {{}}}), 1);
        QVERIFY(stopped && processState(pid) != 'T');
    }
    QCOMPARE(processState(pid), ' ');
}

void BackgroundTest::aTrainerInTroubleIsRestarted_data() {
    QTest::addColumn<QString>("trouble");
    QTest::addColumn<QString>("incident");
    QTest::addColumn<QString>("nextOrder");
    QTest::newRow("crashed") << "kill -SEGV $$" << "crashed" << "'memoryRetries':0";
    QTest::newRow("killed") << "kill -KILL $$" << "was killed" << "'memoryRetries':1";
    QTest::newRow("out of memory") << R"(echo '{"event":"failure","message":"No room.","cause":1}')" << "No room."
                                   << "'memoryRetries':1";
    QTest::newRow("suspended") << "kill -STOP $$" << "was suspended" << "'memoryRetries':0";
    QTest::newRow("silent") << ":" << "has not answered" << "'memoryRetries':0";
    QTest::newRow("stuck on a case") << "stall 5; stall 60" << R"(in "wait", at the case "c")"
                                     << "'removed':[]}}],'versionFolder'";
}
void BackgroundTest::aTrainerInTroubleIsRestarted() {
    QFETCH(QString, trouble);
    QFETCH(QString, incident);
    QFETCH(QString, nextOrder);
    Shelf shelf;
    shelf.cases[1].state = shelf.cases[2].state = CaseState::Done;
    Services services = withTrainer(shelf, R"(ulimit -c 0; read -r start
            case $start in *'"firstVersion":1'*) version 1; )" +
                                               trouble.toStdString() + R"(;; *) say "$start";; esac
            read -r more)");
    if (trouble == ":") services.trainer.patience = std::chrono::seconds(1);
    Client client(services);
    client.ask(OpenStudy{"study"});
    client.ask(SetLearning{});
    QVERIFY(client.until([&] { return client.noticed("'startFrom':'v1'"); }));
    QVERIFY2(QString::fromStdString(client.learning.incident).contains(incident), client.learning.incident.c_str());
    QVERIFY2(client.noticed(nextOrder.toStdString()), client.notices.c_str());
    QCOMPARE(client.noticed("'id':'c'"), !trouble.startsWith("stall"));
    QVERIFY(client.learning.state == LearningState::Running && client.learning.restarts >= 1);
}

void BackgroundTest::theLastRestartAvoidsTheGpu() {
    Shelf shelf;
    shelf.cases[1].state = CaseState::Done;
    Client client(withTrainer(shelf, R"(read -r start; case $start in *'"avoidsGpu":true'*) epoch; read -r more;;
            *) echo '{"event":"failure","message":"No room.","cause":1}';; esac)"));
    client.ask(OpenStudy{"study"});
    client.ask(SetLearning{});
    QVERIFY(client.until([&] { return client.learning.steps > 0; }));
    QVERIFY(client.learning.state == LearningState::Running && client.learning.restarts == 3);
}

void BackgroundTest::aVersionThatFindsNoMemoryIsKept() {
    Shelf shelf;
    shelf.versions = {{.id = 1, .file = "v1", .promoted = true}};
    Services services = stubServices(shelf);
    std::atomic<bool> full = true;
    services.loadModel = [&](const std::filesystem::path& file) {
        if (full && file == "v1") throw OutOfMemory("No room.");
        return loadStub(file);
    };
    Client client(services);
    client.ask(OpenStudy{"study"});
    QVERIFY2(client.noticed("not enough free memory to load version 1"), client.notices.c_str());
    QVERIFY(!client.learning.liveVersion && client.learning.versions->front().promoted);
    full = false;
    client.ask(OpenCase{"c"});
    QVERIFY(client.learning.liveVersion == 1);
}

void BackgroundTest::aShortStallIsShownAndThenForgotten() {
    Shelf shelf;
    shelf.cases[1].state = CaseState::Done;
    Client client(withTrainer(shelf, "read -r start; stall 5; stall 0; epoch; read -r more"));
    client.ask(OpenStudy{"study"});
    client.ask(SetLearning{});
    QVERIFY(client.until([&] { return !client.learning.incident.empty(); }));
    QVERIFY(client.until([&] { return client.learning.steps > 0; }));
    QVERIFY(client.learning.incident.empty() && client.learning.restarts == 0);
}

void BackgroundTest::learningRestsUntilASubmitAndMissesNone() {
    Shelf shelf;
    shelf.cases[1].state = CaseState::Done;
    // The first one says that it is done just as a case is on its way to it.
    Client client(withTrainer(shelf, R"(read -r start; case $start in *'"id":"a"'*) ;; *) read -r unheard;; esac
            epoch; echo '{"event":"done","orders":1}')"));
    client.ask(OpenStudy{"study"});
    client.ask(SetLearning{});
    for (const int steps : {160, 240}) {
        client.ask(Submit{});
        QVERIFY(client.until([&] { return client.learning.state == LearningState::Resting; }));
        QVERIFY(client.learning.steps == steps && client.learning.restarts == 0);
    }
}

void BackgroundTest::aRollbackWaitsForTheNextCaseAndLasts() {
    Shelf shelf;
    shelf.cases[1].state = CaseState::Done;
    shelf.versions = {{1, "v1", 1, 0.7, true}, {2, "bad", 1, 0.7, true}, {3, "v3", 1, 0.8, true}, {4, "v4"}};
    {
        Client client(withTrainer(shelf, R"(read -r start; say "$start"; read -r more)"));
        client.ask(OpenStudy{"study"});
        client.ask(SetLearning{});
        client.ask(Propose{});
        QVERIFY(client.ask(UseVersion{9}) == -1 && client.ask(UseVersion{2}) == -1);
        QCOMPARE(client.ask(UseVersion{1}), 0);
        QVERIFY(client.until([&] { return client.noticed("'firstVersion':5,'startFrom':'v1'"); }));
        QVERIFY(client.learning.liveVersion == 3);
        client.ask(OpenCase{"c"});
        QVERIFY(client.learning.liveVersion == 1);
    }
    Client later(stubServices(shelf));
    later.ask(OpenStudy{"study", "c"});
    QVERIFY(later.learning.liveVersion == 1);
    later.ask(UseVersion{4});
    QVERIFY(later.learning.liveVersion == 4);
}

void BackgroundTest::anUnreadableVersionGivesWayToTheOneBefore() {
    Shelf shelf;
    shelf.cases[1].state = CaseState::Done;
    shelf.versions = {{1, "v1", 1, 0.7, true}, {2, "bad", 1, 0.8, true}};
    Client client(withTrainer(shelf, R"(read -r start; say "$start"; read -r more)"));
    client.ask(OpenStudy{"study"});
    QVERIFY(client.learning.liveVersion == 1 && client.noticed("Version 2 of the model cannot be used"));
    client.ask(SetLearning{});
    QVERIFY(client.until([&] { return client.noticed("'firstVersion':3,'startFrom':'v1'"); }));
}

void BackgroundTest::theLeastSureCaseComesNext() {
    Shelf shelf;
    shelf.cases = {{"a"}, {"b"}, {"c"}, {"d", CaseState::Done}, {"e"}};
    shelf.versions = {{1, "v1", 1, 0.7, true}};
    Client client(withTrainer(shelf, R"(read -r order
            for pair in '"a","uncertainty":0.1' '"b","uncertainty":0.2' '"e","uncertainty":0.9'; do
                echo "{\"event\":\"ranked\",\"id\":$pair}"; done; echo '{"event":"done","orders":1}')"));
    const auto order = [&] {
        std::string ids;
        for (const CaseSummary& item : client.study.cases) ids += item.id;
        return ids;
    };
    client.ask(OpenStudy{"study"});
    client.ask(SetCaseOrder{});
    QVERIFY(client.until([&] { return order() == "ebacd"; }));
    client.ask(Submit{true});
    QCOMPARE(client.caseId, "e");
    client.ask(SetCaseOrder{false});
    QCOMPARE(order(), "abcde");
}

void BackgroundTest::anAbsenceReachesTheTrainer() {
    Shelf shelf;
    shelf.cases[0].state = CaseState::Done;
    Client client(withTrainer(shelf, R"(while read -r order; do say "$order"; done)"));
    client.ask(OpenStudy{"study", "a"});
    client.ask(SetLearning{});
    client.ask(Paint{.label = "liver", .path = {{}}});
    QVERIFY(client.ask(MarkAbsent{"liver"}) == -1 && client.draft.drawn == std::vector<LabelValue>{5});
    client.ask(Undo{});
    QVERIFY(client.ask(MarkAbsent{"liver"}) == 0 && client.draft.absentIfEmpty == std::vector<LabelValue>{5});
    QVERIFY(client.until([&] { return client.noticed("'absentIfEmpty':[5]"); }));
}

void BackgroundTest::effortGoesToTheCaseThatCostIt() {
    Shelf shelf;
    {
        Client client(stubServices(shelf));
        client.ask(OpenStudy{"study"});
        for (const auto* id : {"a", "c", "a"}) {
            client.ask(OpenCase{id});
            client.ask(AddPrompt{.label = "liver", .points = {{}}});
            client.ask(Paint{.label = "liver", .path = {{}}});
        }
    }
    QVERIFY(shelf.cases[0].effort.clicks == 2 && shelf.cases[2].effort.clicks == 1);

    using namespace std::chrono_literals;
    const EffortMeter::Clock::time_point opened;
    EffortMeter meter(opened);
    meter.note(opened + 5s, true);
    meter.note(opened + 1h, false);
    QVERIFY((meter.take() == Effort{1, 125}) && meter.take() == Effort{});
}

}  // namespace limn::background_test

LIMN_SUITE(limn::background_test, BackgroundTest)
#include "BackgroundTest.moc"
