#include <QTest>

#include "engine/core/Error.h"
#include "engine/core/learning/HeldOutCases.h"
#include "tests/Suite.h"
#include "tests/engine/core/Scenes.h"

namespace limn::held_out_cases_test {

using namespace limn::test;

const Grid grid{.size = {12, 12, 12}};
constexpr LabelValue liver = 5, cyst = 300, ignored = 9;
constexpr Box trueLiver{{0, 0, 0}, {4, 4, 6}}, foundLiver{{0, 0, 0}, {4, 4, 2}}, foundCyst{{8, 8, 8}, {11, 11, 11}};

/// The model finds a third of the liver, and a cyst that is not there. The starter advises the true liver.
struct Bench {
    std::unique_ptr<Segmenter> load(const std::filesystem::path& file) {
        if (file == "bad") throw Error("It is no model.");
        auto model = std::make_unique<StubModel>();
        model->advise = [](const PromptRequest& /*request*/) { return filled(trueLiver); };
        if (file == "starter") {
            ++starterLoads;
            return model;
        }
        model->about = {.labels = {{"liver", 1}, {"cyst", 2}}, .takesPrompts = false};
        model->proposal = [this](const Image& /*image*/) {
            ++proposals;
            LabelMap mask(grid);
            fill(mask, foundLiver, 1);
            fill(mask, foundCyst, 2);
            return mask;
        };
        return model;
    }
    static LabelledImage read(const TrainingCase& files) {
        if (files.id == "truncated") throw Error(files.id, "is truncated.");
        const int channels = files.id == "foreign" ? 2 : 1;
        LabelledImage loaded{
            {.grid = grid, .channels = channels, .voxels = std::vector<float>(channels * grid.voxelCount())},
            LabelMap(grid)};
        fill(loaded.truth, trueLiver, liver);
        if (files.ignored) fill(loaded.truth, foundCyst, ignored);
        if (files.id == "cut short") loaded.image.unmeasured = spansOf(Box{{0, 0, 2}, {12, 12, 12}}, grid);
        return loaded;
    }
    CaseScore scoreOf(const TrainingCase& files) {
        cases.add(files);
        return cases.score("v1").at(0);
    }

    int starterLoads = 0, proposals = 0;
    std::vector<std::string> warnings;
    HeldOutCases cases{{{"liver", liver}, {"cyst", cyst}},
                       {[this](const std::filesystem::path& file) { return load(file); },
                        "starter",
                        read,
                        {},
                        [this](const std::string& warning) { warnings.push_back(warning); }}};
};

TrainingCase named(const char* id) { return {id, id, id, true}; }

class HeldOutCasesTest : public QObject {
    Q_OBJECT

private slots:
    void theProposalIsScoredAndThenTheClicks() {
        Bench bench;
        QVERIFY(bench.cases.empty());
        const CaseScore score = bench.scoreOf(named("a"));
        QVERIFY(!bench.cases.empty() && score.labels.size() == 1 && score.absent.empty());
        QCOMPARE(score.labels.at(liver).alone, 0.5);  // 32 of 96 voxels.
        QCOMPARE(score.labels.at(liver).clicked, 1.0);
    }

    void aFalseAlarmNeedsAnAbsentLabelAndJudgedVoxels() {
        Bench bench;
        TrainingCase files = named("a");
        files.absentIfEmpty = {liver, cyst};
        QVERIFY((bench.scoreOf(files).absent == std::map<LabelValue, bool>{{cyst, true}}));
        files.ignored = ignored;
        QVERIFY(!bench.scoreOf(files).absent.at(cyst));
    }

    void whatTheScanDidNotMeasureIsNotScored() {
        Bench bench;
        QCOMPARE(bench.scoreOf(named("cut short")).labels.at(liver).alone, 1.0);
    }

    void anAcceptedProposalIsInNoMean() {
        Bench bench;
        TrainingCase files = named("a");
        files.accepted = {liver};
        const CaseScore score = bench.scoreOf(files);
        QCOMPARE(score.accepted.at(liver), 0.5);
        QVERIFY(!meanOf({score}));
    }

    void onlyANewTruthIsMeasuredAgain() {
        Bench bench;
        for (const char* id : {"a", "b"}) bench.cases.add(named(id));
        const Scorecard first = bench.cases.score("v1");
        TrainingCase marked = named("b");
        marked.absentIfEmpty = {cyst};
        bench.cases.add(marked);
        const Scorecard second = bench.cases.score("v1", first);
        QVERIFY(second.size() == 2 && sharedWith(second, first).size() == 1);
        QCOMPARE(bench.proposals, 3);
        QCOMPARE(bench.starterLoads, 1);
    }

    void aBadCaseIsLeftOutWithOneWarning() {
        Bench bench;
        for (const char* id : {"a", "foreign", "truncated"}) bench.cases.add(named(id));
        for (const char* model : {"v1", "v2"}) QCOMPARE(bench.cases.score(model).size(), 1U);
        QCOMPARE(bench.warnings.size(), 2U);
        QVERIFY(bench.warnings[0].starts_with("truncated is left out.") && bench.warnings[1].starts_with("foreign"));
    }

    void aModelThatDoesNotLoadIsNamed() {
        Bench bench;
        std::filesystem::path atFault;
        try {
            std::ignore = bench.cases.score("bad");
        } catch (const Error& error) {
            atFault = error.file();
        }
        QVERIFY(atFault == "bad");
    }
};

}  // namespace limn::held_out_cases_test

LIMN_SUITE(limn::held_out_cases_test, HeldOutCasesTest)
#include "HeldOutCasesTest.moc"
