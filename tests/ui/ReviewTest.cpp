#include <QInputDialog>
#include <condition_variable>

#include "engine/io/volume/VolumeFiles.h"
#include "tests/ui/Rig.h"
#include "ui/widgets/Table.h"

namespace limn::ui::review_test {

using namespace phantom;

constexpr VoxelIndex inLump{12, 28, 12}, inNeighbour{22, 28, 12};

void becomeReader(Rig& rig, const char* name) {
    rig.bench().trigger(Action::ChooseReader);
    auto& question = rig.find<QInputDialog>("readerName");
    question.setTextValue(name);
    question.accept();
    rig.window->activateWindow();
    rig.settle();
}

void outlineAndSubmit(Rig& rig, const std::vector<VoxelIndex>& clicks) {
    for (const VoxelIndex place : clicks) rig.click("axial", place);
    rig.bench().session.send(Submit{});
    rig.settle();
}

QString cellOf(const Rig& rig, const char* table, int row, int column) {
    const QTreeWidgetItem* item = rig.find<Table>(table).topLevelItem(row);
    return item != nullptr ? item->text(column) : "no such row";
}

class ReviewTest : public QObject {
    Q_OBJECT

private slots:
    void aSecondReadingIsReviewedAndAccepted() {
        Rig rig;
        rig.showStudy();
        outlineAndSubmit(rig, {inLump});
        becomeReader(rig, "<b>Bo");
        QVERIFY(rig.window->windowTitle().contains("read by <b>Bo") && holds(rig.mask(), 1, std::vector<Box>{}));
        outlineAndSubmit(rig, {inLump, inNeighbour});
        const Rig::Path label = rig.folder() / "labels/final/a.nii.gz";
        QVERIFY(!std::filesystem::exists(label));

        becomeReader(rig, "Cy");
        rig.bench().trigger(Action::ShowReview);
        rig.settle();
        QCOMPARE(cellOf(rig, "caseAgreement", 0, 2), "0.71");  // 480 voxels of 480 and 864.
        QCOMPARE(cellOf(rig, "differences", 0, 1), "<b>Bo");
        QVERIFY(neighbour.contains(rig.bench().crosshair()));
        const QList<QLabel*> pictures = rig.window->findChildren<QLabel*>("reading");
        QVERIFY(pictures.size() == 2 && pictures[0]->pixmap().toImage() != pictures[1]->pixmap().toImage());
        rig.press("acceptReading");
        rig.settle();
        QVERIFY(holds(io::readLabelsAsStored(label), 1, {lump, neighbour}));

        rig.bench().trigger(Action::ShowHistory);
        rig.settle();
        QCOMPARE(cellOf(rig, "historyTable", 2, 5), "the label of <b>Bo");
        QTest::mouseClick(rig.find<Table>("historyTable").viewport(), Qt::LeftButton, {}, {20, 8});
        rig.press("restore");
        QVERIFY(holds(rig.mask(), 1, {lump}));
    }

    void anEarlierSeriesIsNudgedCheckedAndCarriedOver() {
        Rig rig;
        Image earlier = make();
        earlier.grid.origin.x += 1;
        io::writeImage(rig.folder() / "sub-1_a.nii.gz", earlier);
        rig.addCase("sub-1_b");
        rig.show(rig.folder());
        rig.addLabel("organ");
        rig.click("axial", inLump);
        rig.bench().session.send(OpenCase{"sub-1_b"});
        rig.settle();

        rig.bench().trigger(Action::ShowSeries);
        rig.settle();
        QVERIFY(!rig.find("carry").isEnabled());
        rig.press("fuseSeries");
        rig.settle();
        rig.press("R");
        rig.settle();
        QCOMPARE(rig.text("alignment"), "The fused image is moved by hand.");
        rig.press("carry");
        QVERIFY(holds(rig.mask(), 1, {lump}));

        rig.choose("alignmentCheck", "Flicker");
        QTRY_VERIFY(!rig.bench().display.fusionShown());
        rig.bench().trigger(Action::ShowFollowUp);
        rig.settle();
        QCOMPARE(cellOf(rig, "followUpTable", 1, 3), "+0%");
        rig.find("patientSeries").hide();
        QVERIFY(rig.bench().display.fusionShown());
    }

    void aRegistrationCanBeCancelled() {
        Rig rig;
        rig.options.services.registerImages = [](const Image&, const Image&, RegistrationKind,
                                                 const Registration& start, const Progress& progress,
                                                 const std::stop_token& stop) {
            progress(0.25);
            std::mutex mutex;
            std::unique_lock lock(mutex);
            std::condition_variable_any().wait(lock, stop, [] { return false; });
            return start.nudged({{9, 0, 0}});
        };
        rig.addCase("sub-1_a");
        rig.addCase("sub-1_b");
        rig.show(rig.folder());
        rig.addLabel("organ");
        rig.bench().trigger(Action::ShowSeries);
        rig.settle();
        rig.press("fuseSeries");
        rig.settle();
        rig.press("register");
        QTRY_COMPARE(rig.text("alignment"), "Registering… 25%");
        rig.dragPixels("axial", {rig.pixelOf("axial", inLump)}, Qt::LeftButton);
        QVERIFY(holds(rig.mask(), 1, {lump}));
        rig.press("register");
        QTRY_COMPARE(rig.text("alignment"),
                     "The registration was cancelled. The fused image is placed by its own coordinates.");
    }
};

}  // namespace limn::ui::review_test

LIMN_WINDOW_SUITE(limn::ui::review_test, ReviewTest)
#include "ReviewTest.moc"
