#include <QComboBox>
#include <QPushButton>

#include "engine/core/learning/Promotion.h"
#include "engine/io/study/FolderStudy.h"
#include "tests/ui/Rig.h"
#include "ui/panels/ResourceReadings.h"
#include "ui/widgets/Table.h"

namespace limn::ui::learning_test {

constexpr VoxelIndex inLump{12, 27, 12}, inNeighbour{22, 27, 12};
constexpr std::uint64_t gigabyte = 1ULL << 30;

/// Leaves "a" submitted, "b" open and the trainer running.
void startLearning(Rig& rig) {
    rig.press("learn");
    rig.press("Submit & next");
    rig.settle();
    QTRY_COMPARE(rig.text("learningWord"), "● learning");
}

/// A line for each row, with its texts between bars.
QStringList linesOf(const QWidget& within, const char* name) {
    const auto& table = *within.findChild<QTreeWidget*>(name);
    QStringList lines;
    for (int row = 0; row < table.topLevelItemCount(); ++row) {
        QStringList cells;
        for (int column = 0; column < table.columnCount(); ++column) cells << table.topLevelItem(row)->text(column);
        cells.removeAll("");
        lines << cells.join('|');
    }
    return lines;
}

void clickRowOf(QAbstractItemView& view, int row) {
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(view.model()->index(row, 0)).center());
}

void closePopover() { QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_Escape); }

void openPopover(const Rig& rig, const char* button) {
    QVERIFY(rig.find(button).isVisible());
    rig.press(button);
    QVERIFY(QApplication::activePopupWidget() != nullptr);
    QVERIFY(rig.window->geometry().contains(QApplication::activePopupWidget()->geometry()));
}

QString caseOrder(const Rig& rig) {
    QString order;
    for (const RowList::Row& row : rig.find<RowList>("cases").rows()) order += row.text;
    return order;
}

ModelVersion versionOf(int id, bool promoted, Scorecard scores = {}) {
    const std::optional<DicePair> mean = meanOf(scores);
    return {.id = id,
            .file = "version",
            .dice = mean ? std::optional(mean->alone) : std::nullopt,
            .promoted = promoted,
            .reason = "<b>Why</b>",
            .trainingCases = id,
            .scores = std::move(scores)};
}

class LearningTest : public QObject {
    Q_OBJECT

private slots:
    void theModelPanelTellsWhatTheTrainerIsDoing() {
        Rig rig;
        rig.showStudy();
        QCOMPARE(rig.text("learningWord"), "● off");
        startLearning(rig);
        rig.trainerSays({Heartbeat{Stage::Wait, "<i>a", 5}});
        QTRY_VERIFY(rig.find("incident").isVisible() && rig.text("incident").contains("\"<i>a\""));
        rig.trainerSays({Heartbeat{}});
        QTRY_VERIFY(!rig.find("incident").isVisible());

        rig.trainerSays({TrainerFailure{"It ran out of memory.", TrainerFailure::Cause::Memory}});
        QTRY_VERIFY(rig.text("incident").startsWith("It ran out of memory. It was restarted"));
        rig.trainerSays({TrainerDone{1}});
        QTRY_COMPARE(rig.text("learningWord"), "● resting");
        QCOMPARE(rig.find<QPushButton>("learn").text(), "Stop learning");

        rig.press("Submit & next");
        rig.trainerSays({TrainerFailure{QString("Far too many words. ").repeated(200).toStdString()}});
        QTRY_COMPARE(rig.text("learningWord"), "● failed");
        QVERIFY(rig.find("failure").isVisible() && !rig.find("incident").isVisible());
        rig.settle();
        QCOMPARE(rig.window->size(), QSize(1366, 720));
        QCOMPARE_GT(rig.find("labels").height(), 100);
    }

    void aLabelThatFellShowsWithoutOpeningAnything() {
        Rig rig;
        rig.showStudy();
        startLearning(rig);
        std::vector<ModelVersion> promoted;
        const auto publish = [&](int id, double dice) {
            const std::map<LabelValue, DicePair> labels{{1, {dice, dice}}};
            ModelVersion version = versionOf(id, false, {{"x", "1", labels}, {"y", "1", labels}});
            const Scorecard live = promoted.empty() ? Scorecard{} : promoted.back().scores;
            judge(version, {promoted, live, rig.bench().session.labels()});
            if (version.promoted) promoted.push_back(version);
            rig.trainerSays({version});
            QTRY_VERIFY(rig.bench().session.version(id) != nullptr);
        };
        publish(1, 0.8);
        QVERIFY(rig.find("provisional").isVisible());
        publish(2, 0.79);
        QVERIFY(!rig.find("fall").isVisible());
        publish(3, 0.5);
        QVERIFY(rig.find("fall").isVisible() && rig.text("fall").contains("\"organ\" fell from 0.80"));
        QCOMPARE(rig.text("version") + ", " + rig.text("dice"), "Version 1, Dice 0.80");
        publish(4, 0.9);
        QVERIFY(!rig.find("fall").isVisible() && !rig.find("provisional").isVisible());
        QCOMPARE(rig.text("version") + ", " + rig.text("dice"), "Version 4, Dice 0.90");
    }

    void versionsAreComparedOnTheCasesThatTheyShare() {
        Rig rig;
        rig.showStudy();
        rig.addLabel("<u>rare");
        startLearning(rig);
        const CaseScore relabelled{"y", "new", {{1, {0.1, 0.1}}, {2, {0.1, 0.125}}}};
        rig.trainerSays({versionOf(1, true),
                         versionOf(2, true, {{"x", "1", {{1, {0.6, 0.9}}}}, {"y", "old", {{1, {0.2, 0.3}}}}}),
                         versionOf(3, false, {{"x", "1", {{1, {0.7, 0.85}}}}, relabelled})});
        QTRY_VERIFY(rig.bench().session.version(3) != nullptr);
        openPopover(rig, "versions");
        QCOMPARE(linesOf(*rig.window, "versionTable"),
                 QStringList({"3|0.250|0.300|set aside|<b>Why</b>", "2|(0.400)|(0.600)|live|<b>Why</b>",
                              "1|n/a|n/a|went live|<b>Why</b>"}));
        QCOMPARE(linesOf(*rig.window, "comparison"),
                 QStringList({"organ|1|0.700|0.600|+0.100|0.850|0.900|−0.050", "<u>rare|0|n/a|n/a|n/a|n/a|n/a|n/a"}));

        auto& rivals = rig.find<QComboBox>("rival");
        rig.press("rival");
        QTest::keyClick(rivals.view(), Qt::Key_Down);
        QTest::keyClick(rivals.view(), Qt::Key_Return);
        QCOMPARE(rivals.currentText(), "version 1");
        QCOMPARE(rig.text("sharedCases"), "They were scored on no case in common.");
        QCOMPARE(linesOf(*rig.window, "comparison").front(), "organ|0|n/a|n/a|n/a|n/a|n/a|n/a");
    }

    void theLiveVersionsNewScoresAndThePlanAreShown() {
        Rig rig;
        rig.showStudy();
        startLearning(rig);
        const CaseScore first{"x", "1", {{1, {0.8, 0.9}}}}, second{"y", "1", {{1, {0.4, 0.5}}}};
        rig.trainerSays({versionOf(1, true, {{.id = "x", .truth = "0", .accepted = {{1, 1.0}}}})});
        QTRY_COMPARE(rig.text("dice"), "No Dice");
        rig.trainerSays({versionOf(2, true, {first}), versionOf(3, false, {first, second})});
        QTRY_COMPARE(rig.text("dice"), "Dice (0.80)");
        rig.trainerSays({VersionRescored{2, {first, second}}, TrainerPlan{"At <b>2 mm."}});
        QTRY_COMPARE(rig.text("plan"), "Plan: At <b>2 mm.");
        QCOMPARE(rig.text("dice"), "Dice 0.60");
        openPopover(rig, "planDetails");
        QCOMPARE(rig.text("wholePlan"), "At <b>2 mm.");
    }

    void everyNewCaseIsProposedAndTheChangesAreShown() {
        Rig rig;
        rig.options.services.preloadsNextCase = true;
        rig.showStudy();
        startLearning(rig);
        const Session& session = rig.bench().session;
        rig.trainerSays({versionOf(1, true)});
        QTRY_VERIFY(!session.draft().drawn.empty());
        rig.clickRow("cases", 2);
        rig.settle();
        QVERIFY(session.caseId() == "c" && !session.draft().drawn.empty());
        QVERIFY(!rig.find("changes").isVisible());

        rig.press("Submit & next");
        QTRY_COMPARE(rig.find<RowList>("cases").rows()[2].detail, "done · 0% changed");
        QCOMPARE(rig.text("changes"), "You changed 0%");
        openPopover(rig, "versions");
        QVERIFY(linesOf(*rig.window, "versionTable").front().startsWith("1|n/a|n/a|0%|live"));
    }

    void aKeyGoesThroughTheUnsurePlaces() {
        Rig rig;
        rig.unsurePlaces = {{1, inLump, 4}, {1, inNeighbour, 4}};
        rig.showStudy();
        rig.addLabel("second");
        startLearning(rig);
        rig.trainerSays({versionOf(1, true)});
        QTRY_COMPARE(rig.text("unsure"), "2 unsure places");
        rig.key(Qt::Key_J, Qt::ShiftModifier);
        QVERIFY(rig.bench().crosshair() == inLump && rig.bench().activeLabel() == 1);
        QCOMPARE(rig.text("unsure"), "Unsure place 1 of 2");

        const auto amberPixels = [&] {
            const QImage view = rig.find("axial").grab().toImage();
            int count = 0;
            for (int y = 0; y < view.height(); ++y)
                for (int x = 0; x < view.width(); ++x)
                    if (const QRgb at = view.pixel(x, y); qRed(at) > qGreen(at) + 10 && qGreen(at) > qBlue(at) + 25)
                        ++count;
            return count;
        };
        const int withRings = amberPixels();
        rig.choose("view", "Hide the unsure places");
        QTRY_COMPARE_LT(amberPixels(), withRings - 20);

        rig.click("axial", inLump);
        QTRY_COMPARE(rig.text("unsure"), "1 unsure place");
        rig.choose("view", "Next unsure place");
        QTRY_COMPARE(rig.text("unsure"), "Unsure place 1 of 1");
        QCOMPARE(rig.bench().crosshair(), inNeighbour);
    }

    void aRollbackTakesTheChosenVersionAtTheNextCase() {
        Rig rig;
        rig.showStudy();
        startLearning(rig);
        rig.trainerSays({versionOf(1, true), versionOf(2, true)});
        QTRY_COMPARE(rig.text("version"), "Version 2");
        rig.press("Propose");
        openPopover(rig, "versions");
        QVERIFY(!rig.find("useVersion").isEnabled());
        clickRowOf(rig.find<Table>("versionTable"), 1);
        rig.trainerSays({versionOf(3, false)});  // It moves every row down.
        QTRY_COMPARE(linesOf(*rig.window, "versionTable").size(), 3);
        QCOMPARE(rig.find<QPushButton>("useVersion").text(), "Roll back to version 1");
        rig.press("useVersion");
        rig.settle();
        QCOMPARE(rig.text("learningState"), "Version 1 takes over at the next case.");
        QCOMPARE(rig.text("version"), "Version 2");
        closePopover();
        rig.clickRow("cases", 0);
        QTRY_COMPARE(rig.text("version"), "Version 1");

        openPopover(rig, "versions");
        QCOMPARE(rig.find<QPushButton>("useVersion").text(), "Use version 3");
        rig.press("useVersion");
        QTRY_COMPARE(rig.text("version"), "Version 3");
    }

    void theClickThatClosesAPopoverEditsNothing() {
        Rig rig;
        rig.showStudy();
        openPopover(rig, "effort");
        rig.click("sagittal", inLump);
        QVERIFY(QApplication::activePopupWidget() == nullptr);
        rig.settle();
        QVERIFY(rig.bench().session.prompts().empty());
    }

    void anEmptyLabelIsAbsentOrNotAnnotated() {
        Rig rig;
        rig.showStudy();
        rig.addLabel("tumour");
        const auto& rows = rig.find<RowList>("labels").rows();
        QCOMPARE(rig.text("unannotated"), "2 not annotated");
        rig.clickRow("labels", 0, 0);
        rig.settle();
        QCOMPARE(rows[0].detail + ", " + rig.text("unannotated"), "absent, 1 not annotated");
        rig.click("axial", inLump);
        rig.settle();
        QVERIFY(rows[1].detail.endsWith(" mL") && rows[1].buttons.size() == 2);

        rig.clickRow("cases", 1);
        rig.settle();
        QCOMPARE(rows[0].buttons[0].icon, "unannotated");
        rig.clickRow("cases", 0);
        rig.settle();
        QCOMPARE(rows[0].detail, "absent");
        for (const int button : {0, 1, 2}) rig.clickRow("labels", 0, button);
        rig.settle();
        QCOMPARE(rows[0].buttons[0].icon, "unannotated");
        QVERIFY(!rig.bench().palette().shows(1) && rig.bench().session.labels()[0].locked);
    }

    void theCaseOrderHoldsStillUnderThePointer() {
        Rig rig;
        rig.showStudy();
        startLearning(rig);
        rig.trainerSays({versionOf(1, true)});
        QTRY_COMPARE(rig.text("version"), "Version 1");
        rig.press("learn");
        rig.press("leastSureFirst");
        rig.settle();
        QCOMPARE(caseOrder(rig), "bca");
        QCOMPARE(rig.text("ranking"), "2 cases not ranked yet.");

        const QPoint onSecondRow =
            rig.find("cases").mapTo(rig.window.get(), rig.find<RowList>("cases").rowRect(1).center());
        // The display's own pointer moves, since its late news of where it is would undo a simulated move.
        const auto pointAt = [&](QPoint place, bool onList) {
            QCursor::setPos(rig.window->mapToGlobal(place));
            QGuiApplication::sync();
            return QTest::qWaitFor([&] { return rig.find("cases").underMouse() == onList; });
        };
        const auto putBack = qScopeGuard([before = QCursor::pos()] { QCursor::setPos(before); });
        QVERIFY(pointAt(onSecondRow, true));
        rig.trainerSays({CaseRanked{"b", 0.2}, CaseRanked{"c", 0.7}, TrainerDone{1}});
        QTRY_COMPARE(rig.bench().session.cases().front().id, "c");
        QTest::mouseClick(rig.window->windowHandle(), Qt::LeftButton, {}, onSecondRow);
        rig.settle();
        QCOMPARE(rig.bench().session.caseId(), "c");
        QCOMPARE(rig.find<RowList>("cases").rows()[1].detail, "doubt 0.70");

        QVERIFY(pointAt(rig.window->rect().center(), false));
        QCOMPARE(caseOrder(rig), "cba");
        rig.press("leastSureFirst");
        QTRY_COMPARE(caseOrder(rig), "abc");
    }

    void effortIsPlottedInTheOrderOfSubmitting() {
        Rig rig;
        rig.addCase("z");
        {  // Submitted, but not annotated here.
            const auto study = io::openStudy(rig.folder());
            const StoredCase stored = study->load("z");
            study->submit("z", LayeredMask(stored.base), stored.image);
        }
        rig.showStudy();
        rig.clickRow("cases", 2);
        for (const auto& places : {std::vector{inLump, inNeighbour}, std::vector{inLump}}) {
            rig.settle();
            for (const VoxelIndex place : places) rig.click("axial", place);
            rig.press("Submit & next");
        }
        rig.settle();
        openPopover(rig, "effort");
        QCOMPARE(rig.find<Plot>("clicksPlot").chart().series.at(0).points, (std::vector<QPointF>{{1, 2}, {2, 1}}));
        QCOMPARE(rig.find<Plot>("minutesPlot").chart().series.at(0).points.at(1).y(),
                 rig.bench().session.cases()[0].effort.seconds / 60);
    }

    void anEpochShowsItsVerdictItsWaitAndItsWork() {
        Rig rig;
        rig.showStudy();
        startLearning(rig);
        EpochReport epoch{.seconds = 4, .stageSeconds = {1, 0, 0.5, 0, 2.5}, .bottleneck = "The <b>disk</b> is slow."};
        epoch.work = {{"blur", Stage::Augment, "GPU", 0.5}, {"read from disk", Stage::Wait, "loader threads", 3}};
        epoch.cache = {.device = {61, 2 * gigabyte}, .disk = {139, 0}, .hitRate = 0.3};
        for (const int number : {1, 2, 3, 4, 5, 3}) {  // A restart goes back to its checkpoint.
            epoch.epoch = number;
            epoch.loss += 1;
            rig.trainerSays({epoch});
        }
        const Chart& progress = rig.find<Plot>("progressPlot").chart();
        QTRY_VERIFY(!progress.series.empty() && progress.series[0].points.back().y() == 6);
        QCOMPARE(progress.series[0].points, (std::vector<QPointF>{{1, 1}, {2, 2}, {3, 6}}));
        QVERIFY(rig.find("verdict").isVisible());
        QCOMPARE(rig.text("verdict"), "The <b>disk</b> is slow.");

        openPopover(rig, "epochDetails");
        QCOMPARE(rig.text("waited"), "Epoch 3 took 4 s, and waited 1 s for data.");
        QCOMPARE(rig.text("prepared"), "Preparing the data took 3.5 s: 500 ms on the GPU, 3 s on the loader threads.");
        QCOMPARE(linesOf(*rig.window, "stages").front(), "wait for data|1 s|25%");
        QCOMPARE(linesOf(*rig.window, "work"), QStringList({"read from disk|loader threads|3 s", "blur|GPU|500 ms"}));
        for (const QLabel* label : rig.window->findChildren<QLabel*>())
            if (!label->text().isEmpty()) QCOMPARE(label->textFormat(), Qt::PlainText);
        closePopover();

        openPopover(rig, "resourceDetails");
        QTRY_VERIFY(linesOf(*rig.window, "machine")
                        .join(',')
                        .endsWith("Cached in memory|61 cases, 2.0 GB,Read from disk|139 cases,Cache hit rate|30%"));
    }

    void resourcesShowTheCardInUseAndOnlyWhatWasRead() {
        ResourceSample sample{.cores = 4, .ownCpu = 0.5};
        sample.gpus = {{.name = "Twin", .utilisation = 0.1, .memoryUsedBytes = gigabyte, .cudaIndex = 1},
                       {"Twin", 0.75, 3 * gigabyte, 12 * gigabyte, 250, 83, false, "", 0, gigabyte, "too hot"},
                       {.name = "Gone", .lost = true, .cudaIndex = 2}};
        const auto chartOn = [&](int cudaIndex) { return resourceChart({&sample, 1}, {.cudaIndex = cudaIndex}); };
        QCOMPARE(chartOn(0).series[0].name, "GPU 75%");
        QCOMPARE(chartOn(0).series[1].points.at(0).y(), 25);
        QCOMPARE(chartOn(0).note, "Throttled: too hot · 250 W · 83 °C · Twin");
        QVERIFY(chartOn(1).series[1].points.empty());
        QVERIFY(chartOn(2).note.contains("lost") && chartOn(2).series[0].points.empty());
        QCOMPARE(chartOn(-1).series[0].name + ", " + chartOn(-1).series[1].name, "CPU 50%, Others' CPU –");

        ResourceDetails details({.cudaIndex = 0});
        details.setReadings(sample, {});
        QCOMPARE(linesOf(details, "gpus"),
                 QStringList({"cuda:1  Twin|10%|1.0 GB of –|–|–|–|–|–",
                              "cuda:0  Twin|in use|75%|3.0 GB of 12.0 GB|1.0 GB|2.0 GB|250 W|83 °C|too hot",
                              "cuda:2  Gone|lost"}));
        QStringList machine = linesOf(details, "machine");
        QCOMPARE(machine.takeFirst(), "CPU used by Limn|2.0 of 4 cores");
        QCOMPARE(machine.filter("|–").size(), 7);
    }
};

}  // namespace limn::ui::learning_test

LIMN_WINDOW_SUITE(limn::ui::learning_test, LearningTest)
#include "LearningTest.moc"
