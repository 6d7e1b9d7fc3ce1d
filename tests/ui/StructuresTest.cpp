#include <QClipboard>

#include "tests/ui/Rig.h"

namespace limn::ui::structures_test {

using namespace phantom;

constexpr VoxelIndex inLump{12, 28, 12};

const LayeredMask& layersOf(Rig& rig) {
    rig.settle();
    return rig.bench().session.shown()->layers();
}

/// The label "organ" holds the lump, and "PTV" is derived from it with 3 mm.
void showTarget(Rig& rig) {
    rig.showStudy();
    rig.click("axial", inLump);
    rig.settle();
    rig.key(Qt::Key_D, Qt::ControlModifier);
    rig.type("derivedName", "PTV");
    rig.type("marginAll", "3");
    rig.press("accept");
    rig.settle();
    rig.window->activateWindow();
    rig.settle();
}

class StructuresTest : public QObject {
    Q_OBJECT

private slots:
    void aDerivedStructureIsDrawnAroundItsSourceAndFollowsIt() {
        Rig rig;
        showTarget(rig);
        QVERIFY(holds(rig.mask(), 1, {lump}) && layersOf(rig).holds(2, inLump));
        QVERIFY(layersOf(rig).holds(2, {5, 28, 12}) && !layersOf(rig).holds(2, {4, 28, 12}));
        QTRY_COMPARE_GT(rig.count("axial", near(rig.colourOf("PTV"), 12)), 100);
        QCOMPARE_GT(rig.count("axial", near(filled(rig.colourOf("organ"), rig.colourOf("PTV")), 12)), 100);

        for (const auto& [place, label] : {std::pair{VoxelIndex{6, 28, 12}, 2}, {inLump, 1}}) {
            rig.hover("axial", place);
            rig.bench().trigger(Action::PickLabel);
            QCOMPARE(rig.bench().activeLabel(), label);
        }
        rig.click("axial", {22, 28, 12});
        rig.settle();
        QCOMPARE(rig.bench().session.draft().outOfDate, std::vector<LabelValue>{2});
        rig.bench().trigger(Action::Measure);
        QTRY_VERIFY(rig.text("measureCaveats").contains("Out of date") && rig.text("measureCaveats").contains("PTV"));
        rig.bench().trigger(Action::UpdateDerived);
        QTRY_VERIFY(!rig.text("measureCaveats").contains("Out of date"));
        QVERIFY(layersOf(rig).holds(2, {28, 28, 12}) && rig.bench().session.draft().outOfDate.empty());
        rig.bench().trigger(Action::Undo);
        QVERIFY(!layersOf(rig).holds(2, {28, 28, 12}) && layersOf(rig).holds(2, inLump));
    }

    void aClickInAnObliqueViewTakesWhatItShows() {
        Rig rig;
        rig.showPhantom({{1, 2, 0}, 3});
        rig.press("Oblique and slab");
        const QPoint middle = rig.pixelOf("coronal", placeOf(rig.mask().grid, rig.bench().crosshair()));
        rig.dragPixels("coronal", {middle + QPoint(100, 0), middle + QPoint(100, -70)}, Qt::LeftButton);
        QVERIFY(rig.bench().display.reformat().isOblique());
        rig.settle();

        // The organ lies above the middle slice, so only a tilted one cuts it.
        QTRY_VERIFY(!rig.patchOf("axial", near(greyOf(organValue))).isEmpty());
        rig.bench().trigger(Action::Click);
        const QPoint at = rig.patchOf("axial", near(greyOf(organValue))).center();
        rig.dragPixels("axial", {at}, Qt::LeftButton);
        QVERIFY(holds(rig.mask(), 1, {organ}));
        QTRY_VERIFY(near(filled(greyOf(organValue), rig.colourOf("organ")))(rig.pixels("axial").pixel(at)));
        rig.bench().trigger(Action::Straighten);
        QVERIFY(!rig.bench().display.reformat().isOblique());
        QTRY_VERIFY(rig.patchOf("axial", near(filled(greyOf(organValue), rig.colourOf("organ"))))
                        .contains(rig.pixelOf("axial", {47, 9, 18})));
    }

    void uptakeIsAcceptedOrRejectedPieceByPiece() {
        Rig rig;
        rig.showPhantom();
        rig.bench().trigger(Action::FindUptake);
        rig.type("uptakeThreshold", "50");
        rig.press("findUptake");
        rig.settle();
        rig.press("rejectUptake");  // The organ, which is the hottest.
        rig.press("acceptUptake");
        QVERIFY(holds(rig.mask(), 1, {lump}) && lump.contains(rig.bench().crosshair()));
    }

    void aClickOnTheMipGoesToWhatItShows() {
        Rig rig;
        rig.showPhantom();
        rig.bench().trigger(Action::Navigate);
        rig.bench().trigger(Action::ShowMip);
        rig.find("mip").setAttribute(Qt::WA_UnderMouse);  // It then stands still.
        QTRY_COMPARE_GT(rig.count("mip", near(Qt::white)), 5000);
        const QRect area = rig.find("mip").rect();
        rig.dragPixels("mip", {area.center() + QPoint(area.height(), -area.height()) / 5}, Qt::LeftButton);
        QVERIFY(organ.contains(rig.bench().crosshair()));
    }

    void aViewIsCopiedKeptAndReported() {
        Rig rig;
        showTarget(rig);
        rig.hover("axial", inLump);
        rig.bench().trigger(Action::CopyPicture);
        QCOMPARE(QApplication::clipboard()->image().size(), rig.find("axial").size());
        rig.bench().trigger(Action::AddKeyImage);
        rig.settle();
        rig.show(rig.folder());
        QCOMPARE(rig.bench().session.markups().keyImages.size(), 1U);
        rig.bench().trigger(Action::ExportReport);
        rig.chooseFile(rig.outside("report.pdf"));
        rig.settle();
        QFile report(rig.outside("report.pdf"));
        QVERIFY(report.open(QIODevice::ReadOnly) && report.readAll().contains("/Subtype /Image"));
    }
};

}  // namespace limn::ui::structures_test

LIMN_WINDOW_SUITE(limn::ui::structures_test, StructuresTest)
#include "StructuresTest.moc"
