#include <sys/resource.h>

#include <QColorDialog>
#include <QInputDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <csignal>
#include <fstream>

#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/volume/VolumeFiles.h"
#include "tests/ui/Rig.h"
#include "ui/panels/TrainingCharts.h"

namespace limn::ui::workflow_test {

constexpr VoxelIndex inLump{12, 27, 12}, inNeighbour{22, 27, 12};

LabelMap submitted(const Rig& rig, const std::string& name) {
    return io::readLabelsAsStored(rig.folder() / "labels/final" / (name + ".nii.gz"));
}

void answer(QMessageBox::StandardButton button) {
    const auto* question = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
    QVERIFY(question != nullptr);
    QTest::mouseClick(question->button(button), Qt::LeftButton);
}

QString listed(Rig& rig, const char* list) {
    rig.settle();
    QStringList rows;
    for (const RowList::Row& row : rig.find<RowList>(list).rows()) rows << row.text + ": " + row.detail;
    return rows.join(", ");
}

/// Until the result goes, this process can write no byte to any file.
[[nodiscard]] auto fillDisk() {
    rlimit usual{};
    ::getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit full{0, usual.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &full);
    return qScopeGuard([usual] { ::setrlimit(RLIMIT_FSIZE, &usual); });
}

void drop(const Rig& rig, const Rig::Path& path) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(path.c_str())});
    QDragEnterEvent enter({300, 300}, Qt::MoveAction | Qt::CopyAction, &data, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(rig.window.get(), &enter);
    QDropEvent dropped({300, 300}, Qt::MoveAction | Qt::CopyAction, &data, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(rig.window.get(), &dropped);
    QVERIFY(enter.isAccepted() && dropped.dropAction() == Qt::CopyAction);
}

class WorkflowTest : public QObject {
    Q_OBJECT

private slots:
    void submitWritesTheLabelAndOpensTheNextCase() {
        Rig rig;
        rig.showStudy();
        QVERIFY(!rig.find("synthetic").isVisible());
        rig.click("axial", inLump);
        QTest::mouseDClick(rig.window->windowHandle(), Qt::LeftButton, {},
                           rig.find("Submit & next").mapTo(rig.window.get(), QPoint(20, 10)));
        rig.settle();
        QVERIFY(holds(submitted(rig, "a"), 1, {phantom::lump}));
        QCOMPARE(rig.text("progress"), "1 of 3 done");
        QCOMPARE(rig.text("saved"), "Saved");
        QVERIFY(rig.find<RowList>("cases").rows()[1].current);
        QTRY_VERIFY(near(greyOf(phantom::lumpValue))(rig.colourAt("axial", inLump)));

        rig.clickRow("cases", 0);
        rig.settle();
        QTRY_COMPARE_GT(rig.count("axial", near(rig.colourOf("organ"))), 100);
        QCOMPARE(rig.find<RowList>("prompts").count(), 1);
    }

    void casesAreFlaggedCommentedFoundAndMarkedIfTheyFail() {
        Rig rig;
        rig.options.services.preloadsNextCase = true;
        std::ofstream(rig.folder() / "ab.nii.gz") << "This is no volume.";
        rig.showStudy();
        rig.press("Flag this case");
        rig.find("comment").setFocus();
        QTest::keyClicks(&rig.find("comment"), "<b>Motion");
        rig.press("Skip to the next case");  // While the comment is still being typed.
        rig.settle();
        rig.click("axial", inLump);
        QCOMPARE(listed(rig, "cases"), "a: flagged · <b>Motion, ab: cannot be opened, b: in progress, c: new");
        QVERIFY(rig.find<QLineEdit>("comment").text().isEmpty());

        // The lump is at the patient's right and back: on the left of the thumbnail, and low.
        const auto thumbnailShows = [&](QPoint at, int least, int most) {
            const int grey = qGray(rig.pixels("cases").pixel(rig.find<RowList>("cases").rowRect(3).topLeft() + at));
            return grey >= least && grey <= most;
        };
        QTRY_VERIFY(thumbnailShows({11, 29}, 120, 160) && thumbnailShows({34, 29}, 45, 85));

        rig.choose("caseStates", "Failed");
        QCOMPARE(listed(rig, "cases"), "ab: cannot be opened");
        rig.choose("caseStates", "All");
        rig.key(Qt::Key_Slash);
        QTest::keyClicks(rig.window->focusWidget(), "moTion");
        rig.key(Qt::Key_Return);
        QCOMPARE(listed(rig, "cases"), "a: flagged · <b>Motion");
        QCOMPARE(rig.find<QLineEdit>("comment").text(), "<b>Motion");
    }

    void aRecentStudyOpensWhereItWasLeft() {
        Rig rig;
        rig.showStudy();
        rig.addLabel("second");
        rig.clickRow("cases", 2);
        rig.settle();
        rig.hover("coronal", {47, 20, 17}, Qt::ShiftModifier);
        rig.choose("view", "Large coronal");
        rig.key(Qt::Key_F2);
        QVERIFY(rig.window->close());

        rig.show({});
        QVERIFY(rig.find("welcome").isVisible());
        rig.clickRow("recent", 0);
        rig.settle();
        QCOMPARE(rig.bench().session.caseId(), "c");
        QCOMPARE(rig.bench().crosshair(), (VoxelIndex{47, 20, 17}));
        QCOMPARE(rig.bench().activeLabel(), 2);
        QCOMPARE(rig.bench().display.preset(), "Lung");
        QTRY_VERIFY(rig.find("coronal").width() > 2 * rig.find("axial").width());
        rig.choose("helpMenu", "About Limn");
        QVERIFY(rig.text("researchOnly").contains("not a certified medical device"));
    }

    void droppedFoldersOpenAndDroppedVolumesJoinTheStudy() {
        Rig rig;
        std::filesystem::copy_file(rig.addCase("a"), rig.outside("new.nii.gz"));
        rig.show({});
        drop(rig, rig.folder());
        QCOMPARE(listed(rig, "cases"), "a: new");
        drop(rig, rig.outside("new.nii.gz"));
        answer(QMessageBox::Yes);
        QCOMPARE(listed(rig, "cases"), "a: new, new: new");
    }

    void theSchemeIsEditedInTheWindow() {
        Rig rig;
        rig.showStudy();
        rig.click("axial", inLump);
        rig.addLabel("spare");
        rig.choose("labelMenu", "Remove it from the list…");
        answer(QMessageBox::Yes);
        QCOMPARE(listed(rig, "labels"), "organ: 1.5 mL");
        rig.choose("labelMenu", "Rename…");
        auto* rename = qobject_cast<QInputDialog*>(QApplication::activeModalWidget());
        rename->setTextValue("liver");
        rename->accept();
        rig.settle();
        rig.choose("labelMenu", "Colour…");
        auto* colours = qobject_cast<QColorDialog*>(QApplication::activeModalWidget());
        colours->setCurrentColor({10, 200, 250});
        colours->accept();
        QTRY_COMPARE_GT(rig.count("axial", near({10, 200, 250})), 100);

        rig.show(rig.folder());
        QCOMPARE(listed(rig, "labels"), "liver: 1.5 mL");
        rig.choose("labelMenu", "Erase it in this case");
        QVERIFY(holds(rig.mask(), 1, std::vector<Box>{}));
    }

    void aFullDiskIsShownAtOnceAndTheWorkIsKept() {
        Rig rig;
        rig.options.services.watchInterval = std::chrono::milliseconds(20);
        rig.showStudy();
        {
            const auto full = fillDisk();
            rig.click("axial", inLump);
            QVERIFY(holds(rig.mask(), 1, {phantom::lump}));
            QVERIFY(rig.find("storageProblem").isVisible());
            QCOMPARE(rig.text("saved"), "Not saved");
            rig.type("comment", "Motion");
            QTRY_VERIFY(rig.banners().contains("The comment of \"a\" was not saved."));
            QVERIFY(!rig.window->close());
            answer(QMessageBox::Cancel);
            rig.settle();
        }
        QTRY_VERIFY(!rig.find("storageProblem").isVisible());
        QTRY_COMPARE(rig.text("saved"), "Saved");
        QTRY_COMPARE(rig.bench().session.summary()->comment, "Motion");

        rig.addCase("a");
        QTRY_VERIFY(rig.find("sourceProblem").isVisible());
        rig.press("reload");
        QVERIFY(holds(rig.mask(), 1, {phantom::lump}));
        QVERIFY(!rig.find("sourceProblem").isVisible());
    }

    void editsThatAFullDiskHoldsUpCanBeDiscarded() {
        Rig rig;
        rig.showStudy();
        const Rig::Path lone = rig.addCase("lone");
        const auto full = fillDisk();
        for (const Rig::Path& next : {rig.folder(), lone}) {
            rig.click("axial", inLump);
            QVERIFY(holds(rig.mask(), 1, {phantom::lump}));
            rig.window->files().open(next);
            answer(QMessageBox::Discard);
            QVERIFY2(holds(rig.mask(), 1, std::vector<Box>{}), qPrintable(rig.banners()));
        }
        QCOMPARE(rig.bench().session.caseId(), "lone.nii.gz");
    }

    void labelNamesGoToAnotherScanThroughATable() {
        Rig rig;
        rig.showPhantom();
        rig.addLabel("left kidney");
        const LabelScheme labels = rig.bench().session.labels();
        rig.choose("file", "Export label names…");
        rig.chooseFile(rig.outside("names"));
        QTRY_VERIFY(rig.banners().contains("names.txt"));

        rig.show(rig.addCase("other"));
        QVERIFY(rig.bench().session.labels().empty());
        rig.choose("file", "Import label names…");
        rig.chooseFile(rig.outside("names.txt"));
        QTRY_VERIFY(rig.bench().session.labels() == labels);
    }

    void anImportKeepsOverlapsAndNeverLandsOnAnotherCase() {
        Rig rig;
        rig.showStudy();
        const Image image = phantom::make();
        Segmentation segmentation{image.grid};
        // All three hold the voxels 4 and 5.
        for (const auto& [name, from, to] : {std::tuple{"organ", 0, 6}, {"cyst", 4, 6}, {"vein", 4, 9}}) {
            LabelMap mask(image.grid);
            std::fill(mask.voxels.begin() + from, mask.voxels.begin() + to, 1);
            segmentation.segments.push_back(segmentsOf(mask, {{name, 1}}).segments.front());
        }
        io::writeSegmentation(rig.outside("three.seg.nrrd"), segmentation, image);

        Session& session = rig.bench().session;
        const auto importFile = [&] {
            rig.choose("file", "Import a segmentation…");
            rig.chooseFile(rig.outside("three.seg.nrrd"));
            rig.settle();
        };
        importFile();
        QCOMPARE(session.shown()->layers().labelsAt(image.grid.voxelOf(4)).size(), 3U);
        session.send(Undo{});
        rig.settle();
        QVERIFY(!session.draft().canUndo);

        rig.click("axial", {32, 10, 12});
        rig.addLabel("wall");
        const LabelScheme wall{{"wall", 1}};
        LabelMap everywhere(image.grid);
        std::ranges::fill(everywhere.voxels, 1);
        io::writeSegmentation(rig.outside("three.seg.nrrd"), segmentsOf(everywhere, wall), image);
        importFile();
        const auto* question = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
        QVERIFY(question != nullptr);
        session.send(OpenCase{"b"});
        rig.settle();
        for (QAbstractButton* button : question->buttons())
            if (button->text().contains("Take")) QTest::mouseClick(button, Qt::LeftButton);
        rig.settle();
        QVERIFY(rig.banners().contains("was not imported") && !session.draft().canUndo);

        segmentation.segments.resize(1);
        io::writeSegmentation(rig.outside("one.seg.nrrd"), segmentation, image);
        rig.choose("file", "Import a segmentation…");
        rig.chooseFile(rig.outside("one.seg.nrrd"));
        QTRY_VERIFY(session.draft().canUndo);
        QVERIFY(rig.mask().voxels[5] != 0 && QApplication::activeModalWidget() == nullptr);
    }

    void aProposalIsNeverSubmittedUnseen() {
        Rig rig;
        rig.showStudy();
        Session& session = rig.bench().session;
        QVERIFY(session.send(Propose{}));
        QVERIFY(!session.send(Submit{}));
        rig.settle();
        QCOMPARE(rig.text("progress"), "0 of 3 done");
        QVERIFY(session.send(Submit{}));
        rig.settle();
        QCOMPARE(rig.text("progress"), "1 of 3 done");
    }

    void aScribbleStopsAtTheEdgeOfTheScan() {
        Rig rig;
        rig.showStudy();
        rig.press("Scribble");
        rig.dragPixels("axial", {rig.pixelOf("axial", inLump), {-400, 20}, {-400, 200}}, Qt::LeftButton);
        rig.settle();
        QCOMPARE(rig.bench().session.prompts().at(0).points.size(), std::size_t{1});
    }

    void inputForTheOldCaseNeverLandsOnTheNew() {
        Rig rig;
        rig.showStudy();
        std::unique_lock thinking(rig.model);
        rig.click("axial", inLump);
        rig.press("Grow");
        rig.drag("axial", {inNeighbour});
        rig.drag("axial", {{40, 30, 12}}, Qt::RightButton);
        rig.press("Brush");
        rig.dragPixels("axial", {rig.pixelOf("axial", {40, 8, 12}), rig.pixelOf("axial", {55, 8, 12})}, Qt::LeftButton,
                       false);
        rig.key(Qt::Key_Return, Qt::ControlModifier);

        const auto tryEverything = [&] {
            rig.drag("axial", {inNeighbour, inLump});
            rig.key(Qt::Key_P);
            rig.drag("axial", {inNeighbour});
            rig.key(Qt::Key_Z, Qt::ControlModifier);
            rig.key(Qt::Key_Return, Qt::ControlModifier);
        };
        tryEverything();
        // Also in the moment when the new case has arrived but is not yet on the screen.
        rig.bench().session.caseOpened.connect(tryEverything);
        thinking.unlock();
        rig.settle();
        rig.press("Grow");
        rig.key(Qt::Key_Return);

        QCOMPARE(rig.bench().session.caseId(), "b");
        QVERIFY(holds(rig.saved(), 1, std::vector<Box>{}));
        QCOMPARE(rig.text("progress"), "1 of 3 done");
        const LabelMap old = submitted(rig, "a");
        QVERIFY(old.at(inLump) == 1 && old.at({55, 8, 12}) == 1 && old.at(inNeighbour) == 0);
    }

    void learningFillsThePlotsAndProposesTheNextCase() {
        Rig rig;
        std::vector<TrainerNews> news;
        for (int epoch = 1; epoch <= 8; ++epoch) {
            news.emplace_back(EpochReport{epoch, 10, 20, 4, 1.0 / epoch, {0, 0, 0, 0, 1, 3}, 0.1 * epoch});
        }
        news.emplace_back(ModelVersion{.id = 1, .file = "version", .dice = 0.8, .promoted = true});
        rig.trainerSays(news);
        rig.showStudy();
        QVERIFY(!rig.find("Propose").isEnabled() && !rig.find("progressPlot").isVisible());
        rig.press("learn");
        QTRY_COMPARE(rig.text("trainingSummary"), "Waiting for a submitted case");
        rig.press("Submit & next");
        QTRY_COMPARE(rig.text("version"), "Version 1");
        QCOMPARE(rig.text("dice"), "Dice 0.80");

        QTRY_COMPARE_GT(rig.count("progressPlot", near(theme::good, 30)), 200);
        QCOMPARE_GT(rig.count("progressPlot", near(theme::warning, 30)), 200);
        const std::vector<Series>& stages = rig.find<Plot>("epochTimePlot").chart().series;
        const auto areaOf = [&](Stage stage) {
            return rig.count("epochTimePlot", near(stages[static_cast<std::size_t>(stage)].colour)) -
                   64;  // The legend's.
        };
        QCOMPARE_LT(std::abs(areaOf(Stage::Backward) / (3.0 * areaOf(Stage::Forward)) - 1), 0.15);
        QTRY_COMPARE_GT(rig.find<Plot>("resourcePlot").chart().series.size(), 0U);
        QVERIFY(rig.find<Plot>("resourcePlot").chart().note.startsWith("No GPU"));

        rig.settle();
        rig.press("Propose");
        QVERIFY(holds(rig.saved(), 1, {phantom::organ}));
        rig.press("Submit & next");
        QVERIFY(holds(rig.saved(), 1, {phantom::organ}));
        QCOMPARE(rig.bench().session.caseId(), "c");

        rig.press("learn");
        QTRY_COMPARE(rig.text("learningState"), "Learning is off.");
        rig.press("fold");
        QVERIFY(!rig.find("progressPlot").isVisible());
        QCOMPARE_LE(rig.window->minimumSizeHint().width(), 1366);
    }

    void aFailedTrainerIsReportedAndWorkGoesOn() {
        Rig rig;
        rig.trainerSays({TrainerFailure{"The card is out of memory."}});
        rig.options.startLearning = true;
        rig.showStudy();
        rig.press("Submit & next");
        QTRY_VERIFY(rig.find("failure").isVisible() && rig.text("failure").contains("The card is out of memory."));
        rig.settle();
        rig.click("axial", inLump);
        QVERIFY(holds(rig.saved(), 1, {phantom::lump}));
    }

    void aBadFileIsNamedAndNothingIsLost() {
        Rig rig;
        const Rig::Path bad = rig.folder() / "<b>notes.nii.gz";
        std::ofstream(bad) << "This is no volume.";
        rig.show(bad);
        QVERIFY(rig.banners().contains("<b>notes.nii.gz"));
        QVERIFY(rig.find("welcome").isVisible());

        rig.press("Open file…");
        rig.chooseFile(rig.addCase("good"));
        rig.settle();
        QVERIFY(rig.banners().isEmpty());
        rig.window->activateWindow();
        rig.addLabel("organ");
        rig.click("axial", inLump);
        rig.key(Qt::Key_O, Qt::ControlModifier | Qt::ShiftModifier);
        rig.chooseFile(bad);
        answer(QMessageBox::Discard);
        QVERIFY(holds(rig.saved(), 1, {phantom::lump}));
    }

    void closingAsksBeforeLosingALoneVolumesEdits() {
        Rig rig;
        rig.showPhantom();
        std::unique_lock thinking(rig.model);
        rig.click("axial", inLump);
        QCOMPARE(rig.text("saved"), "Not saved");
        QVERIFY(!rig.window->close());
        answer(QMessageBox::Cancel);
        thinking.unlock();
        rig.settle();

        QVERIFY(!rig.window->close());
        answer(QMessageBox::Save);
        rig.chooseFile(rig.folder() / "kept");
        QTRY_VERIFY(!rig.window->isVisible());
        QVERIFY(holds(io::readLabelsAsStored(rig.folder() / "kept.nii.gz"), 1, {phantom::lump}));
    }

    void aLabelHiddenInOneScanIsNotHiddenInAnother() {
        Rig rig;
        rig.showPhantom();
        rig.clickRow("labels", 0, 0);
        QVERIFY(!rig.bench().palette().shows(1));
        rig.window->files().open(rig.addCase("other"));
        rig.settle();
        rig.addLabel("another organ");
        QVERIFY(rig.bench().palette().shows(1));
    }

    void markupInANameStaysText() {
        const QString name = "<h1>a&b</h1> %1";
        Rig rig;
        rig.show(rig.addCase("<i>scan"));
        rig.addLabel(name);
        QCOMPARE(rig.bench().tool(), Action::Click);  // Typing "b" and "1" chose no tool.
        rig.click("axial", inLump);
        QTRY_VERIFY(rig.text("readout").endsWith(name));
        QCOMPARE(rig.find<RowList>("labels").rows()[0].text, name);
        rig.clickRow("labels", 0, 1);
        rig.click("axial", inNeighbour);
        QTRY_VERIFY(rig.banners().contains(name));
        for (const QLabel* label : rig.window->findChildren<QLabel*>())
            if (!label->text().isEmpty()) QCOMPARE(label->textFormat(), Qt::PlainText);
    }
};

}  // namespace limn::ui::workflow_test

LIMN_WINDOW_SUITE(limn::ui::workflow_test, WorkflowTest)
#include "WorkflowTest.moc"
