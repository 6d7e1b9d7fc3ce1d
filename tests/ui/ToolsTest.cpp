#include "tests/ui/Rig.h"
#include "ui/widgets/Table.h"

namespace limn::ui::tools_test {

using phantom::lump;
using phantom::neighbour;
using phantom::organ;

constexpr VoxelIndex inLump{12, 27, 12}, inNeighbour{22, 27, 12};
constexpr VoxelIndex lumpCorner{9, 31, 12};  ///< Clear of every mark.

bool lumpIsDrawn(const Rig& rig) {
    return near(filled(greyOf(phantom::lumpValue), rig.colourOf("organ")))(rig.colourAt("axial", {10, 30, 12}));
}

/// No axis is where an upright file has it, and two run backwards.
constexpr phantom::Storage twisted{{2, 0, 1}, 0b110};
const std::vector<Box> nothing;

/// Just outside the centres of these axial places, clockwise from the top left.
std::vector<QPoint> cornersAround(const Rig& rig, const Box& places) {
    const QRect within(rig.pixelOf("axial", places.begin),
                       rig.pixelOf("axial", {places.end.i - 1, places.end.j - 1, 0}));
    const QRect around = within.adjusted(-2, -2, 2, 2);
    return {around.topLeft(), around.topRight(), around.bottomRight(), around.bottomLeft()};
}

void setRange(const Rig& rig, int low, int high) {
    rig.type("rangeLow", QString::number(low));
    rig.type("rangeHigh", QString::number(high));
}

void threshold(Rig& rig, int low, int high) {
    rig.choose("moreTools", "Threshold");
    setRange(rig, low, high);
    rig.press("Apply");
    rig.settle();
}

void dab(Rig& rig, const char* tool, double diameterMm, VoxelIndex place) {
    rig.press(tool);
    rig.type("diameter", QString::number(diameterMm));
    rig.click("axial", place);
    rig.settle();
}

double distanceMm(VoxelIndex place, const Box& box) {
    const auto along = [&](int axis) {
        return phantom::spacingMm[axis] * (place[axis] - std::clamp(place[axis], box.begin[axis], box.end[axis] - 1));
    };
    return std::hypot(along(0), along(1), along(2));
}

class ToolsTest : public QObject {
    Q_OBJECT

private slots:
    void leftIncludesRightExcludesAndUndoTakesBack() {
        Rig rig;
        rig.showPhantom();
        rig.click("axial", inLump);
        rig.click("axial", inNeighbour);
        QTRY_VERIFY(lumpIsDrawn(rig));
        QVERIFY(holds(rig.saved(), 1, {lump, neighbour}));
        QCOMPARE(rig.find<RowList>("labels").rows()[0].detail, "2.7 mL");  // 864 voxels of 3.125 cubic mm.
        QVERIFY(rig.text("lastClick").endsWith(" ms"));

        rig.click("axial", {15, 25, 12}, Qt::RightButton);
        QTRY_VERIFY(!lumpIsDrawn(rig));
        QTRY_COMPARE_GT(rig.count("axial", near(theme::exclude)), 20);
        QVERIFY(rig.saved().at(lumpCorner) == 0);

        rig.press("Undo");
        QTRY_VERIFY(lumpIsDrawn(rig));
        QVERIFY(holds(rig.saved(), 1, {lump, neighbour}));
        rig.key(Qt::Key_Y, Qt::ControlModifier);
        QTRY_VERIFY(!lumpIsDrawn(rig));
    }

    void clicksAreDrawnAtOnceAndQueued() {
        Rig rig;
        rig.showPhantom();
        std::unique_lock thinking(rig.model);
        rig.click("axial", inLump);
        QTRY_COMPARE_GT(rig.count("axial", near(theme::include)), 20);
        rig.click("axial", inNeighbour);
        rig.wheel("axial", {50, 50}, 5 * 120);
        rig.click("axial", {47, 9, 17});
        QCOMPARE(rig.text("hint"), "Outlining… 2 waiting");
        QVERIFY(!rig.bench().lastClickMs());
        thinking.unlock();
        QVERIFY(holds(rig.saved(), 1, {lump, neighbour, phantom::organ}));
        QCOMPARE(rig.find<RowList>("prompts").count(), 3);
    }

    void theSecondHalfOfADoubleClickCounts() {
        Rig rig;
        rig.showPhantom();
        QTest::mouseDClick(rig.window->windowHandle(), Qt::LeftButton, {},
                           rig.find("axial").mapTo(rig.window.get(), rig.pixelOf("axial", inLump)));
        rig.settle();
        QCOMPARE(rig.find<RowList>("prompts").count(), 2);
    }

    void drawnPromptsReachTheEngineAndStayOnTheirSlice_data() {
        using Places = std::vector<VoxelIndex>;
        QTest::addColumn<QString>("tool");
        QTest::addColumn<PromptKind>("kind");
        QTest::addColumn<Places>("places");
        QTest::newRow("scribble") << "Scribble" << PromptKind::Scribble
                                  << Places{{10, 26, 12}, {13, 28, 12}, {16, 26, 12}};
        QTest::newRow("box") << "Box" << PromptKind::Box << Places{{7, 23, 12}, {18, 32, 12}};
        QTest::newRow("lasso") << "AI lasso" << PromptKind::Lasso
                               << Places{{8, 24, 12}, {17, 24, 12}, {17, 31, 12}, {8, 31, 12}};
    }
    void drawnPromptsReachTheEngineAndStayOnTheirSlice() {
        QFETCH(const QString, tool);
        QFETCH(const PromptKind, kind);
        QFETCH(const std::vector<VoxelIndex>, places);
        Rig rig;
        rig.showPhantom();
        rig.press(qPrintable(tool));
        rig.drag("axial", places);
        QVERIFY(holds(rig.saved(), 1, {lump}));
        const Prompt prompt = rig.bench().session.draft().prompts.at(0);
        QVERIFY(prompt.kind == kind && prompt.include && prompt.points == places);

        QTRY_COMPARE_GT(rig.count("axial", near(theme::include, 50)), 30);
        rig.wheel("axial", {50, 50}, 120);
        QTRY_COMPARE(rig.count("axial", near(theme::include, 50)), 0);
        rig.drag("axial", places, Qt::RightButton);
        QCOMPARE(rig.saved().at({13, 28, 13}), 0);
        QVERIFY(!rig.bench().session.draft().prompts.at(1).include);
    }

    void aKeyOrAButtonGivesAnotherAnswer() {
        constexpr Box sliceOfLump{{8, 24, 12}, {18, 32, 13}};
        Rig rig;
        rig.showPhantom();
        QVERIFY(!rig.find("alternative").isEnabled());
        rig.click("axial", inLump);
        rig.settle();
        QCOMPARE(rig.text("hint"), "Answer 1 · K for another");

        rig.key(Qt::Key_K);
        QVERIFY(holds(rig.mask(), 1, {sliceOfLump}));
        QCOMPARE(rig.text("hint"), "Answer 2 of 2 · K for another");
        QCOMPARE(rig.find<RowList>("prompts").count(), 1);
        rig.press("alternative");
        QVERIFY(holds(rig.mask(), 1, {lump}));
        QCOMPARE(rig.text("hint"), "Answer 1 of 2 · K for another");
        rig.press("Undo");
        QVERIFY(holds(rig.mask(), 1, {sliceOfLump}));

        dab(rig, "Brush", 1, inNeighbour);
        QVERIFY(rig.text("hint").isEmpty() && !rig.find("alternative").isEnabled());
        const LabelMap painted = rig.mask();
        rig.key(Qt::Key_K);
        QVERIFY(rig.mask().voxels == painted.voxels);
        QTRY_VERIFY(rig.banners().contains("has no other answer"));
    }

    void anotherAnswerWaitsForTheClickBeforeIt() {
        Rig rig;
        rig.showPhantom();
        std::unique_lock thinking(rig.model);
        rig.click("axial", inLump);
        rig.key(Qt::Key_K);
        rig.click("axial", inNeighbour);
        thinking.unlock();
        QVERIFY(holds(rig.saved(), 1, {Box{{8, 24, 12}, {18, 32, 13}}, neighbour}));
    }

    void promptsCanBeRemovedThreeWays() {
        Rig rig;
        rig.showPhantom();
        const std::array<std::function<void()>, 3> ways{
            [&] { rig.click("axial", inLump, Qt::LeftButton, Qt::ControlModifier); },
            [&] {
                rig.hover("axial", inLump);
                rig.key(Qt::Key_Delete);
            },
            [&] { rig.clickRow("prompts", 0, 0); }};
        rig.click("axial", inNeighbour);
        for (const auto& remove : ways) {
            rig.click("axial", inLump);
            rig.settle();
            QTRY_VERIFY(lumpIsDrawn(rig));
            remove();
            QVERIFY(holds(rig.saved(), 1, {neighbour}));
            QTRY_VERIFY(near(greyOf(phantom::lumpValue))(rig.colourAt("axial", inLump)));
        }
    }

    void aBrushStrokeIsInMillimetresAndOneUndoStep() {
        Rig rig;
        rig.showPhantom({{2, 0, 1}, 0b110});
        rig.key(Qt::Key_4);
        rig.key(Qt::Key_Minus);
        const double radius = 5 / 1.2;
        const auto swept = [&](int first, int last) {
            return [=](VoxelIndex at) {
                return at.k == 12 && std::hypot(at.i - std::clamp(at.i, first, last), (at.j - 8) * 1.25) <= radius;
            };
        };
        const int coronalDraws = rig.find<SceneWidget>("coronal").sceneDraws();
        rig.drag("axial", {{10, 8, 12}, {16, 8, 12}, {22, 8, 12}});
        QTRY_VERIFY(near(filled(greyOf(phantom::body), rig.colourOf("organ")))(rig.colourAt("axial", {13, 8, 12})));
        rig.settle();
        QCOMPARE(rig.find<SceneWidget>("coronal").sceneDraws(), coronalDraws);
        QVERIFY(holds(rig.saved(), 1, swept(10, 22)));

        rig.drag("axial", {{22, 8, 12}}, Qt::RightButton);
        QVERIFY(holds(rig.saved(), 1, [&](VoxelIndex at) { return swept(10, 22)(at) && !swept(22, 22)(at); }));
        rig.key(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(holds(rig.saved(), 1, swept(10, 22)));
        rig.key(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(holds(rig.saved(), 1, std::vector<Box>{}));

        rig.press("sphere");
        rig.drag("axial", {{10, 8, 12}});
        QVERIFY(holds(rig.saved(), 1, [&](VoxelIndex at) {
            return std::hypot(at.i - 10, (at.j - 8) * 1.25, (at.k - 12) * 2.5) <= radius;
        }));
    }

    void theBrushKeepsToARangeAndTheEraserToItsLabel() {
        Rig rig;
        rig.showPhantom(twisted);
        rig.press("Brush");
        rig.press("onlyInRange");
        setRange(rig, 50, 70);
        dab(rig, "Brush", 40, inLump);
        constexpr Box lumpSlice{{8, 24, 12}, {18, 32, 13}};
        QVERIFY(holds(rig.mask(), 1, {lumpSlice}));

        rig.press("onlyInRange");
        dab(rig, "Eraser", 2.2, inLump);  // Reaches 1 mm across, but not 1.25 mm down.
        const auto holed = [&](VoxelIndex at) {
            return lumpSlice.contains(at) && !Box{{11, 27, 12}, {14, 28, 13}}.contains(at);
        };
        QVERIFY(holds(rig.mask(), 1, holed));
        rig.addLabel("second");
        dab(rig, "Eraser", 40, {15, 30, 12});
        QVERIFY(rig.banners().contains("Only the active label"));
        QVERIFY(holds(rig.saved(), 1, holed));
    }

    void aLassoFillsWhatItGoesAroundAndSlicesBetweenAreFilled() {
        Rig rig;
        rig.showPhantom(twisted);
        constexpr Box drawn{{10, 8, 12}, {21, 15, 13}}, again{{10, 8, 16}, {21, 15, 17}};
        rig.press("Draw");
        rig.dragPixels("axial", cornersAround(rig, drawn), Qt::LeftButton);
        QVERIFY(holds(rig.mask(), 1, {drawn}));
        rig.wheel("axial", {50, 50}, 4 * 120);
        rig.key(Qt::Key_V, Qt::ControlModifier);
        rig.key(Qt::Key_Return);
        QVERIFY(holds(rig.mask(), 1, {drawn, again}));

        rig.choose("moreTools", "Fill between slices");
        rig.choose("plane", "Between axial slices");
        rig.press("Apply");
        QVERIFY(holds(rig.mask(), 1, {drawn.united(again)}));
        rig.press("Draw");
        rig.dragPixels("axial", cornersAround(rig, again.grown({2, 2, 0})), Qt::RightButton);
        QVERIFY(holds(rig.saved(), 1, {Box{{10, 8, 12}, {21, 15, 16}}}));
    }

    void aPolygonWaitsUntilItIsClosed() {
        Rig rig;
        rig.showStudy();
        constexpr Box tall{{10, 8, 12}, {16, 20, 13}}, wide{{10, 8, 12}, {30, 12, 13}};
        const std::vector<QPoint> t = cornersAround(rig, tall), w = cornersAround(rig, wide);
        rig.press("Draw");
        const auto clickCorners = [&] {
            for (const QPoint corner : {w[0], w[1], w[2], QPoint(t[2].x(), w[2].y()), t[2], t[3]})
                rig.dragPixels("axial", {corner}, Qt::LeftButton);
        };
        const std::array<std::function<void()>, 4> closings{
            [&] { rig.dragPixels("axial", {w[0]}, Qt::LeftButton); },
            [&] { rig.dragPixels("axial", {t[3]}, Qt::LeftButton); },
            [&] { rig.dragPixels("axial", {{300, 200}}, Qt::RightButton); },
            [&] {
                rig.dragPixels("axial", {{300, 200}}, Qt::LeftButton);
                rig.key(Qt::Key_Backspace);
                rig.key(Qt::Key_Return);
            }};
        for (const auto& close : closings) {
            clickCorners();
            QVERIFY(holds(rig.mask(), 1, nothing));
            close();
            QVERIFY(holds(rig.mask(), 1, {tall, wide}));
            rig.press("Undo");
        }
        clickCorners();
        rig.press("Submit & next");
        QVERIFY(rig.banners().contains("not applied yet"));
        rig.key(Qt::Key_Escape);
        rig.key(Qt::Key_Return);
        QVERIFY(holds(rig.mask(), 1, nothing));
        QCOMPARE(rig.bench().session.caseId(), "a");
    }

    void thresholdShowsItsRangeAndTakesAllOrAPieceOrASlice() {
        Rig rig;
        rig.showPhantom(twisted);
        rig.choose("moreTools", "Threshold");
        setRange(rig, 50, 200);
        QTRY_VERIFY(!qIsGray(rig.colourAt("axial", inLump)));
        QVERIFY(qIsGray(rig.colourAt("axial", inNeighbour)));
        rig.click("axial", inLump);
        QVERIFY(holds(rig.mask(), 1, {lump}));
        rig.key(Qt::Key_Return);
        QVERIFY(holds(rig.mask(), 1, {lump, organ}));
        rig.choose("plane", "This axial slice");
        threshold(rig, 20, 20);
        QVERIFY(holds(rig.mask(), 1, {lump, organ, Box{{18, 24, 12}, {26, 32, 13}}}));
        rig.press("Apply");
        QTRY_COMPARE(rig.banners(), "Nothing in that range was left to change.");
    }

    void anIslandIsKeptRemovedOrRelabelled() {
        Rig rig;
        rig.showPhantom(twisted);
        threshold(rig, 50, 200);
        rig.addLabel("second");
        rig.choose("moreTools", "Islands");
        struct Expected {
            const char* choice;
            std::vector<Box> first, second;
        };
        for (const auto& [choice, first, second] :
             {Expected{"Keep only this piece", {lump}, {}}, Expected{"Remove this piece", {organ}, {}},
              Expected{"Give it the active label", {organ}, {lump}}}) {
            rig.choose("islandAction", choice);
            rig.click("axial", inLump);
            QVERIFY(holds(rig.mask(), 1, first) && holds(rig.mask(), 2, second));
            rig.press("Undo");
            rig.settle();
        }
    }

    void holesAreFilledAndSpecksSmoothedAway() {
        Rig rig;
        rig.showPhantom(twisted);
        threshold(rig, 50, 70);
        dab(rig, "Eraser", 3, inLump);
        QVERIFY(!holds(rig.mask(), 1, {lump}));
        rig.choose("moreTools", "Fill holes");
        rig.press("Apply");
        QVERIFY(holds(rig.mask(), 1, {lump}));

        // A Gaussian of 0.9 mm leaves a lone voxel 0.24 of its weight, and the lump's corners 0.72 x 0.78 x 0.98.
        dab(rig, "Brush", 0.5, {40, 30, 12});
        QVERIFY(holds(rig.mask(), 1, {lump, Box::around({40, 30, 12})}));
        rig.choose("moreTools", "Smooth");
        rig.type("sigma", "0.9");
        rig.press("Apply");
        QVERIFY(holds(rig.mask(), 1, {lump}));
    }

    void noValueAndNoMillimetreIsInvented() {
        Rig rig;
        rig.options.services.readImage = [](const Rig::Path& /*file*/) {
            Image image = phantom::make();
            image.hasSpacing = false;
            image.unmeasured = {Span::of(inLump, image.grid)};
            return image;
        };
        rig.showPhantom();
        rig.bench().crosshair.set(inLump);
        QTRY_VERIFY(rig.text("readout").contains("no data"));
        QVERIFY(!rig.text("readout").contains("mm") && !rig.text("readout").contains("HU"));

        rig.bench().session.send(Paint{"organ", {inLump}, 1.1});  // It and the two that are 1 mm away.
        rig.settle();
        rig.choose("moreTools", "Margin");
        QVERIFY(rig.text("marginAchieved").contains("voxels") && !rig.text("marginAchieved").contains("mm"));
        rig.press("Measurements");
        QTRY_VERIFY(rig.text("measureCaveats").startsWith("organ: 1 of its 3 voxels lie where the scan has no data"));
        QVERIFY(rig.text("measureCaveats").contains("no voxel size"));
        QCOMPARE(rig.find<Table>("measureTable").topLevelItem(0)->text(1), "–");
    }

    void aMarginIsInMillimetres() {
        Rig rig;
        rig.showPhantom(twisted);
        threshold(rig, 50, 70);
        rig.choose("moreTools", "Margin");
        rig.type("margin", "2.6");
        rig.press("Apply");
        QVERIFY(holds(rig.mask(), 1, [](VoxelIndex at) { return distanceMm(at, lump) <= 2.6; }));
        rig.press("Undo");
        rig.choose("direction", "Shrink by");
        rig.type("margin", "2.1");
        rig.press("Apply");
        QVERIFY(holds(rig.mask(), 1, {lump.grown({-2, -1, 0})}));
        const QString achieved = "2 mm left–right, 1.25 mm front–back, 0 mm head–foot";
        QCOMPARE(rig.text("marginAchieved"), achieved);
        QVERIFY(rig.banners().contains(achieved));
    }

    void scissorsCutThroughEveryDepth() {
        Rig rig;
        rig.showPhantom(twisted);
        threshold(rig, 50, 200);
        rig.choose("moreTools", "Scissors");
        rig.awaitSurfaces();
        // From the front, the right of the view is the patient's left, where the organ is.
        const QRect view = rig.find("surfaces").rect();
        const QRect right(QPoint(view.center().x(), 30), view.bottomRight());
        rig.dragPixels("surfaces", {right.topLeft(), right.topRight(), right.bottomRight(), right.bottomLeft()},
                       Qt::LeftButton);
        QVERIFY(holds(rig.mask(), 1, {lump}));

        rig.choose("side", "Erase outside");
        rig.click("axial", inLump);
        QVERIFY(holds(rig.mask(), 1, {lump}));
        rig.dragPixels("axial", cornersAround(rig, {{11, 26, 0}, {30, 29, 1}}), Qt::LeftButton);
        QVERIFY(holds(rig.saved(), 1, {Box{{11, 26, 9}, {18, 29, 15}}}));
    }

    void islandsAndScissorsSpareWhatIsHiddenOrKeptByTheRule() {
        Rig rig;
        rig.showPhantom();
        threshold(rig, 50, 70);
        rig.addLabel("second");
        threshold(rig, 20, 20);
        const auto cutEverything = [&] {
            rig.choose("moreTools", "Scissors");
            rig.choose("cutLabels", "All visible labels");
            rig.dragPixels("axial", cornersAround(rig, {{4, 20, 0}, {30, 36, 1}}), Qt::LeftButton);
        };
        const auto removeIsland = [&](VoxelIndex at) {
            rig.choose("moreTools", "Islands");
            rig.click("axial", at, Qt::RightButton);
        };
        const auto leaves = [&](const std::vector<Box>& first, const std::vector<Box>& second) {
            return holds(rig.mask(), 1, first) && holds(rig.mask(), 2, second);
        };

        rig.clickRow("labels", 1, 0);  // Hides the active label.
        cutEverything();
        removeIsland(inNeighbour);
        QVERIFY(leaves(nothing, {neighbour}) && !rig.bench().palette().shows(2));
        rig.press("Undo");
        rig.clickRow("labels", 1, 0);

        rig.choose("overwrite", "no label");
        removeIsland(inLump);
        cutEverything();
        QVERIFY(leaves({lump}, {neighbour}) && rig.banners().contains("The overwrite rule keeps"));
        removeIsland(inNeighbour);
        QVERIFY(leaves({lump}, nothing));
    }

    void oneOverwriteRuleGovernsHandToolsAndTheModel() {
        Rig rig;
        rig.showPhantom();
        threshold(rig, 50, 70);
        rig.addLabel("second");
        const auto takes = [&](const char* rule, const std::vector<Box>& expected) {
            rig.choose("overwrite", rule);
            threshold(rig, 10, 70);
            QVERIFY2(holds(rig.mask(), 2, expected), rule);
            rig.press("Undo");
        };
        takes("any label", {lump, neighbour});
        takes("visible labels", {lump, neighbour});
        takes("only organ", {lump});
        rig.clickRow("labels", 0, 0);
        takes("visible labels", {neighbour});
        rig.clickRow("labels", 0, 0);
        takes("no label", {neighbour});
        rig.press("AI click");
        rig.click("axial", inLump);
        QVERIFY(holds(rig.mask(), 1, {lump}));

        rig.choose("overwrite", "any label");
        rig.clickRow("labels", 0, 1);
        dab(rig, "Brush", 4.2, {18, 27, 12});
        QVERIFY(rig.banners().contains("\"organ\" is locked"));
        QVERIFY(holds(rig.mask(), 1, {lump}));
        QVERIFY(holds(rig.mask(), 2,
                      [](VoxelIndex at) { return at.i >= 18 && distanceMm(at, Box::around({18, 27, 12})) <= 2.1; }));
    }

    void theRulerAndTheTableMeasureInMillimetres() {
        Rig rig;
        rig.showStudy();
        rig.press("Ruler");
        const std::vector<Ruler>& rulers = rig.bench().session.markups().rulers;
        rig.drag("coronal", {{10, 20, 4}, {40, 20, 20}});  // 30 mm across and 40 mm up.
        rig.settle();
        QCOMPARE_LT(std::abs(rulers.at(0).lengthMm() - 50), 0.4);
        QTRY_COMPARE_GT(rig.count("coronal", near(Qt::white, 25)), 100);
        rig.drag("coronal", {{40, 20, 20}, {10, 20, 20}});
        rig.settle();
        QVERIFY(rulers.size() == 1 && std::abs(rulers[0].lengthMm() - 40) < 0.4);
        rig.click("coronal", {10, 20, 4}, Qt::RightButton);
        rig.settle();
        QVERIFY(rulers.empty());

        // 480 voxels of 60 HU and 576 of 140. The organ's diagonal is 11 mm by 8.75 mm.
        threshold(rig, 50, 200);
        rig.press("Measurements");
        auto& table = rig.find<Table>("measureTable");
        QTRY_COMPARE(table.topLevelItemCount(), 3);  // The label, and each of its lesions.
        QStringList cells;
        for (int column = 0; column < table.columnCount(); ++column) cells << table.topLevelItem(0)->text(column);
        QCOMPARE(cells.join(' '), "organ 3.3 104 39.9 60 140 140 2 14.1 11.2");
        QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, {20, 10});
        QCOMPARE(rig.bench().lesionAxes().at(0).lengthMm(), std::hypot(11, 8.75));
        QVERIFY(organ.contains(rig.bench().crosshair()));

        rig.press("Submit & next");
        rig.settle();
        rig.press("Export measurements…");
        rig.chooseFile(rig.outside("all"));
        QTRY_VERIFY(rig.banners().contains("1 submitted case"));
        QFile csv(rig.outside("all.csv"));
        QVERIFY(csv.open(QIODevice::ReadOnly) && csv.readAll().contains(",1056,"));
    }

    void growWaitsForEnterAndEscapeDropsIt() {
        Rig rig;
        rig.showPhantom();
        rig.press("Grow");
        rig.drag("axial", {{5, 20, 12}, {20, 20, 12}}, Qt::RightButton);
        rig.key(Qt::Key_Return);
        QVERIFY(rig.banners().contains("Draw inside the structure first"));
        rig.drag("axial", {inNeighbour, {23, 29, 12}});
        QTRY_COMPARE_GT(rig.count("axial", near(theme::include, 50)), 10);
        rig.key(Qt::Key_Escape);
        QTRY_COMPARE(rig.count("axial", near(theme::include, 50)), 0);

        rig.drag("axial", {inLump, {14, 29, 12}});
        rig.drag("axial", {{5, 20, 12}, {20, 20, 12}}, Qt::RightButton);
        QTRY_COMPARE_GT(rig.count("axial", near(theme::exclude)), 10);
        QVERIFY(!rig.bench().session.draft().canUndo);
        rig.key(Qt::Key_Return);
        QVERIFY(holds(rig.saved(), 1, {lump}));
        QTRY_COMPARE(rig.count("axial", near(theme::exclude)), 0);

        rig.drag("axial", {inNeighbour, {23, 29, 12}});
        rig.key(Qt::Key_Return);
        QCOMPARE(rig.saved().at(inNeighbour), 1);
    }

    void clicksThatCannotCountSayWhy() {
        Rig rig;
        rig.show(rig.addCase("phantom"));
        rig.click("axial", inLump);
        QVERIFY(rig.banners().contains("Name the structure"));
        rig.key(Qt::Key_Escape);
        rig.addLabel("organ");
        rig.click("axial", {-4, 20, 12});
        QVERIFY(rig.banners().contains("outside the scan"));
        rig.clickRow("labels", 0, 1);
        rig.click("axial", inLump);
        rig.settle();
        QVERIFY(rig.banners().contains("locked"));
        QVERIFY(holds(rig.saved(), 1, std::vector<Box>{}));
        QTRY_COMPARE(rig.count("axial", near(theme::include)), 0);
    }
};

}  // namespace limn::ui::tools_test

LIMN_WINDOW_SUITE(limn::ui::tools_test, ToolsTest)
#include "ToolsTest.moc"
