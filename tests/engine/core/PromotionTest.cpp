#include <QTemporaryDir>
#include <QTest>
#include <fstream>
#include <random>
#include <semaphore>

#include "engine/core/learning/Promotion.h"
#include "engine/core/learning/Split.h"
#include "engine/core/learning/VersionPublisher.h"
#include "engine/core/training/Plateau.h"
#include "tests/Suite.h"

namespace limn::promotion_test {

const LabelScheme labels{{"liver", 1}, {"spleen", 2}};

/// Cases "0", "1" and so on, with the liver's and the spleen's Dice. Clicks add `gain`.
Scorecard card(const std::vector<std::array<double, 2>>& cases, double gain = 0.02) {
    Scorecard scores;
    for (const auto& [liver, spleen] : cases)
        scores.push_back(
            {std::to_string(scores.size()), "t", {{1, {liver, liver + gain}}, {2, {spleen, spleen + gain}}}});
    return scores;
}

ModelVersion judged(const Scorecard& scores, const Scorecard& liveThen, const Scorecard& liveNow) {
    ModelVersion candidate{.id = 2, .scores = scores};
    const std::vector<ModelVersion> promoted{{.id = 1, .promoted = true, .scores = liveThen}};
    judge(candidate, {promoted, liveNow, labels, {1, 2}});
    return candidate;
}

class PromotionTest : public QObject {
    Q_OBJECT

private slots:
    void onlyABetterVersionGoesLive_data() {
        QTest::addColumn<Scorecard>("scores");
        QTest::addColumn<bool>("promoted");
        QTest::addColumn<QString>("reason");
        QTest::newRow("better") << card({{0.82, 0.7}, {0.8, 0.7}}) << true
                                << "beat version 1: Dice 0.755 against 0.750";
        QTest::newRow("the same") << card({{0.8, 0.7}, {0.8, 0.7}}) << false << "did not beat";
        QTest::newRow("unlucky with clicks") << card({{0.82, 0.7}, {0.8, 0.7}}, 0) << true << "0.755 against 0.770";
        QTest::newRow("worse with clicks") << card({{0.82, 0.7}, {0.8, 0.7}}, -0.02) << false << "0.735 against 0.770";
        QTest::newRow("better only with clicks") << card({{0.79, 0.7}, {0.8, 0.7}}, 0.1) << false << "did not beat";
        QTest::newRow("one label pays") << card({{0.95, 0.6}, {0.95, 0.6}}) << false << "\"spleen\" fell from 0.70";
        QTest::newRow("one label gives a little") << card({{0.9, 0.68}, {0.9, 0.68}}) << true << "beat";
    }
    void onlyABetterVersionGoesLive() {
        QFETCH(Scorecard, scores);
        QFETCH(bool, promoted);
        QFETCH(QString, reason);
        const Scorecard live = card({{0.8, 0.7}, {0.8, 0.7}});
        const ModelVersion version = judged(scores, live, live);
        QVERIFY(version.promoted == promoted && !version.provisional);
        QVERIFY2(QString::fromStdString(version.reason).contains(reason), version.reason.c_str());
        QCOMPARE(version.fallenLabel, reason.contains("fell") ? 2 : 0);
    }

    void aFalseAlarmCountsAsACaseWithADiceOfZero() {
        // The second case has no spleen.
        const auto scored = [](double spleen, bool falseAlarm) {
            Scorecard scores = card({{0.8, spleen}, {0.8, 0}});
            scores[1].labels.erase(2);
            scores[1].absent[2] = falseAlarm;
            return scores;
        };
        const auto after = [](const Scorecard& live, const Scorecard& next) { return judged(next, live, live); };
        const ModelVersion inventive = after(scored(0.7, false), scored(0.8, true));
        QVERIFY(!inventive.promoted && inventive.fallenLabel == 0);
        QVERIFY(inventive.reason.find("Dice 0.600 against 0.750") != std::string::npos);
        QVERIFY(inventive.reason.ends_with("false alarm as 0: 1 against 0."));
        QVERIFY(after(scored(0.7, true), scored(0.69, false)).promoted);
        QVERIFY(after(scored(0, false), scored(0.7, true)).promoted);  // Finding nothing is no way to stay live.

        const auto healthy = [](bool falseAlarm) {
            return Scorecard{{"0", "t", {}, {{2, false}}}, {"1", "t", {}, {{2, falseAlarm}}}};
        };
        QVERIFY(!after(healthy(false), healthy(true)).promoted);
        QVERIFY(after(healthy(true), healthy(false)).promoted);
    }

    void withTooFewCasesTheNewestIsProvisional() {
        ModelVersion first;
        judge(first, {{}, {}, labels});
        const Scorecard one = card({{0.8, 0.7}});
        Scorecard noSpleen = card({{0.8, 0}, {0.8, 0}});
        for (CaseScore& item : noSpleen) item.labels.erase(2);
        for (const ModelVersion& version :
             {first, judged({}, {}, {}), judged(card({{0.78, 0.7}}), one, one), judged(noSpleen, noSpleen, noSpleen)})
            QVERIFY2(version.promoted && version.provisional, version.reason.c_str());
        QVERIFY(!judged(card({{0.8, 0.3}}), one, one).promoted);
        Scorecard worse = noSpleen;
        worse[0].labels[1].alone -= 0.03;
        QVERIFY(!judged(worse, noSpleen, noSpleen).promoted);
    }

    void acceptedProposalsHoldNoVersionBackButCatchAFall() {
        const auto agreeing = [](double liver, Scorecard scores = {}) {
            for (const char* id : {"x", "y"}) scores.push_back({.id = id, .truth = "t", .accepted = {{1, liver}}});
            return scores;
        };
        const auto after = [](const Scorecard& live, const Scorecard& next) { return judged(next, live, live); };
        const ModelVersion other = after(agreeing(1), agreeing(0.8));
        QVERIFY(other.promoted && other.provisional && !meanOf(other.scores));
        QVERIFY(other.reason.find("accepted proposals") != std::string::npos);
        QCOMPARE(after(agreeing(1), agreeing(0.6)).fallenLabel, 1);

        const Scorecard live = agreeing(1, card({{0.8, 0.7}, {0.8, 0.7}}));
        const ModelVersion better = after(live, agreeing(0.8, card({{0.82, 0.7}, {0.8, 0.7}})));
        QVERIFY(better.promoted && !better.provisional);
        QVERIFY(!after(live, agreeing(1, card({{0.78, 0.7}, {0.8, 0.7}}))).promoted);

        // That both know the spleen to be absent says nothing of the liver.
        Scorecard was = agreeing(1), now = agreeing(0.8);
        for (Scorecard* scores : {&was, &now})
            for (CaseScore& item : *scores) item.absent[2] = false;
        QVERIFY(after(was, now).promoted);
    }

    void thePublisherTellsTheLiveVersionsNewScoresOnce() {
        const QTemporaryDir folder;
        const StartTraining order{
            .labels = labels,
            .cases = {},
            .versionFolder = folder.path().toStdString(),
            .firstVersion = 2,
            .promoted = {{.id = 1, .file = "v1", .dice = 0.8, .promoted = true, .scores = card({{0.8, 0.8}})}}};
        const auto score = [](const std::filesystem::path& file, const Scorecard& /*known*/) {
            return file == "v1" ? card({{0.8, 0.8}, {0.7, 0.7}}) : card({{0.8, 0.8}, {0.68, 0.68}});
        };
        std::vector<TrainerNews> told;
        VersionPublisher publisher(order,
                                   {score, [](const std::filesystem::path& file) { std::ofstream(file) << "weights"; },
                                    [&](TrainerNews news) { told.push_back(std::move(news)); }});
        std::vector<ModelVersion> versions = order.promoted;
        for (int count = 0; count < 2; ++count) versions.push_back(publisher.publish({}, {1, 2}));
        QVERIFY(!versions.back().promoted && told.size() == 1);
        QCOMPARE(*versions.back().dice, 0.74);
        QVERIFY(isStale(versions[0], versions) && !isStale(versions[1], versions));
        versions[0].rescored = std::get<VersionRescored>(told.front()).scores;
        QVERIFY(!isStale(versions[0], versions));
    }

    void onlyACorrectedCaseIsHeldOutOnTime() {
        const auto heldOutOf = [](const std::string& submitted) {
            std::vector<SplitCase> cases;
            for (const char kind : submitted) {
                const std::string id = std::to_string(cases.size());
                cases.push_back({.id = id, .patient = id, .digests = {}, .labelled = true, .accepted = kind == 'a'});
            }
            std::string places;
            for (const auto& [id, heldOut] : extendSplit(cases, {}, 0, [](std::size_t) { return false; }).heldOut)
                places += heldOut ? 'H' : '-';
            return places;
        };
        QCOMPARE(heldOutOf("cccccccccc"), "---H----H-");
        QCOMPARE(heldOutOf("cccacccccc"), "----H---H-");
        QCOMPARE(heldOutOf("caaaaaaaaaaa"), "------H----H");
    }

    void wrongLabelsCannotOutvoteTheEarlierCases() {
        // Three later held-out cases have a wrong spleen, and the candidate has learned it.
        const Scorecard then = card({{0.8, 0.8}}), now = card({{0.8, 0.8}, {0.8, 0.1}, {0.8, 0.1}, {0.8, 0.1}});
        Scorecard candidate = card({{0.8, 0.1}, {0.8, 0.8}, {0.8, 0.8}, {0.8, 0.8}});
        QVERIFY(!judged(candidate, then, now).promoted);

        // If it was the first case that was wrong, correcting it ends its say.
        Scorecard corrected = card({{0.8, 0.1}, {0.8, 0.1}, {0.8, 0.1}, {0.8, 0.1}});
        corrected[0].truth = candidate[0].truth = "corrected";
        QVERIFY(judged(candidate, then, corrected).promoted);
    }

    void smallFallsDoNotAddUp() {
        std::vector<ModelVersion> promoted{{.id = 1, .dice = 0.8, .promoted = true, .scores = card({{0.8, 0.8}})}};
        for (int id = 2; id < 80; ++id) {
            const double spleen = 0.8 - 0.005 * id;
            ModelVersion next{.id = id, .dice = (0.8 + spleen) / 2, .scores = card({{0.8, spleen}})};
            judge(next, {promoted, promoted.back().scores, labels});
            if (next.promoted) promoted.push_back(next);
            for (const int old : surplusVersions(promoted, std::nullopt, 1))
                std::erase_if(promoted, [old](const ModelVersion& version) { return version.id == old; });
        }
        QCOMPARE_GE(promoted.back().scores[0].labels[2].alone, 0.71);
    }

    void keptVersionsFitTheBudgetAndHoldTheLiveOnes() {
        std::mt19937 random(1);
        for (const std::uint64_t budget : {0, 25, 100, 100000}) {
            std::vector<ModelVersion> kept;
            int newestPromoted = 0, inUse = 0;
            for (int id = 1; id < 400; ++id) {
                kept.push_back({.id = id,
                                .dice = random() % 9 / 10.0,
                                .promoted = random() % 3 == 0,
                                .trainingCases = id / 3,
                                .bytes = 10});
                if (kept.back().promoted) newestPromoted = id;
                if (random() % 20 == 0) inUse = newestPromoted;
                for (const int old : surplusVersions(kept, inUse, budget)) {
                    QVERIFY(old != inUse && old != newestPromoted);
                    std::erase_if(kept, [old](const ModelVersion& version) { return version.id == old; });
                }
                QCOMPARE_LE(kept.size(), std::clamp<std::size_t>(budget / 10, 2, 62));
            }
            QCOMPARE_GE(kept.size(), std::min<std::size_t>(budget / 10, 60));
        }
    }

    void aVersionSurvivesTheProtocol() {
        ModelVersion sent{7, "v\xff", 80, 0.5, true, true, "<why>", 3, card({{0.25, 0.5}}), 99, 300};
        sent.scores[0].absent = {{3, true}, {4, false}};
        sent.scores[0].accepted = {{5, 0.75}};
        sent.rescored = sent.scores;
        const std::string line = encodeNews(sent);
        QCOMPARE(encodeNews(decodeNews(line)), line);
        QCOMPARE(std::get<ModelVersion>(decodeNews(line)).scores[0].labels[2].clicked, 0.52);
        QCOMPARE(std::get<ModelVersion>(decodeNews(line)).rescored.at(0).accepted[5], 0.75);
        const TrainingCase submitted{.id = "a", .image = "a", .label = "a", .accepted = {5}};
        QCOMPARE(std::get<TrainingCase>(decodeOrder(encodeOrder(submitted))).accepted, submitted.accepted);
    }

    void aPlateauTakesLongerAfterALongClimb() {
        for (const auto& [climb, wait] : {std::pair(2, 4), std::pair(20, 10)}) {
            Plateau plateau(4, 0.01);
            for (int step = 1; step <= climb; ++step) plateau.add(step);
            for (int step = 0; step < wait; ++step) {
                QVERIFY(!plateau.reached());
                plateau.add(climb + 0.005);
            }
            QVERIFY(plateau.reached());
        }
    }

    void theStallMonitorNamesWhereAThreadIsBlocked() {
        std::counting_semaphore stalls(0);
        Heartbeat first;
        StallMonitor monitor(
            [&](const Heartbeat& beat) {
                if (beat.stalledSeconds < 0.3 || beat.caseId.empty() || first.stalledSeconds > 0) return;
                first = beat;
                stalls.release();
            },
            std::chrono::milliseconds(150));
        monitor.note(Stage::Validate, "ct07");
        QVERIFY(stalls.try_acquire_for(std::chrono::seconds(60)));
        QVERIFY(first.describeStall().ends_with(R"(in "validate", at the case "ct07")"));
    }
};

}  // namespace limn::promotion_test

LIMN_SUITE(limn::promotion_test, PromotionTest)
#include "PromotionTest.moc"
