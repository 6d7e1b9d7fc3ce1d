#include <QComboBox>
#include <QLineEdit>
#include <QStringEncoder>
#include <QTableWidget>
#include <numbers>

#include "engine/io/volume/VolumeFiles.h"
#include "tests/ui/Rig.h"
#include "ui/widgets/Table.h"

namespace limn::ui::viewing_test {

constexpr VoxelIndex inOrgan{47, 9, 17}, inLump{12, 27, 12};

bool coloured(QRgb pixel) { return QColor(pixel).saturation() > 60 && QColor(pixel).value() > 70; }

// Brighter than halfway from the body to the organ, so the patch ends where the organ's voxels do.
bool bright(QRgb pixel) {
    return qIsGray(pixel) && qRed(pixel) > greyOf((phantom::body + phantom::organValue) / 2).red();
}

void goToOrgan(const Rig& rig) {
    rig.hover("axial", inOrgan, Qt::ShiftModifier);
    rig.hover("coronal", inOrgan, Qt::ShiftModifier);
}

void closeDialog(const Rig& rig) {
    rig.press("close");
    rig.window->activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(rig.window.get()));
}

/// The second channel is 1 in the lump and 0 elsewhere.
Image withTwoChannels() {
    Image image = phantom::make();
    for (const float value : std::vector(image.voxels)) image.voxels.push_back(value == phantom::lumpValue ? 1 : 0);
    image.channels = 2;
    return image;
}

class ViewingTest : public QObject {
    Q_OBJECT

private slots:
    void leftIsOnTheRightInEveryView_data() {
        QTest::addColumn<phantom::Storage>("storage");
        QTest::newRow("LPS") << phantom::Storage{};
        QTest::newRow("RAS") << phantom::Storage{{0, 1, 2}, 0b011};
        QTest::newRow("sagittal, PIL") << phantom::Storage{{1, 2, 0}, 0b010};
        QTest::newRow("coronal, RSA") << phantom::Storage{{0, 2, 1}, 0b101};
    }
    void leftIsOnTheRightInEveryView() {
        QFETCH(const phantom::Storage, storage);
        Rig rig;
        rig.showPhantom(storage);
        goToOrgan(rig);
        struct Expected {
            const char* view;
            bool onTheRight;
            double aspect;
        };
        for (const auto [view, onTheRight, aspect] :
             {Expected{"axial", true, 12 / 10.0}, Expected{"coronal", true, 12 / 15.0},
              Expected{"sagittal", false, 10 / 15.0}}) {
            QTRY_VERIFY(rig.patchOf(view, bright).contains(rig.pixelOf(view, inOrgan)));
            const QRectF organ = rig.patchOf(view, bright);
            const QPoint middle = rig.find(view).rect().center();
            QVERIFY(organ.bottom() < middle.y());
            QVERIFY(onTheRight ? organ.left() > middle.x() : organ.right() < middle.x());
            QCOMPARE_LT(std::abs(organ.width() / organ.height() - aspect), 0.05);
        }

        rig.click("sagittal", inOrgan);
        QVERIFY(holds(rig.saved(), 1, {phantom::organ}));
        QVERIFY(rig.text("readout").contains("L 47.0  P 11.3  S 42.5 mm   ·   140 HU   ·   organ"));

        rig.choose("view", "Axial side by side");
        QTRY_VERIFY(rig.patchOf("beside", bright).left() > rig.find("beside").width() / 2);

        // In 3D, from the front, the scan's volume gives the frame. A click finds the organ's front.
        rig.choose("view", "Large 3D");
        rig.choose("view", "Volume rendering");
        rig.awaitSurfaces();
        const QRect surface = rig.patchOf("surfaces", coloured);
        QVERIFY(surface.left() > rig.find("surfaces").width() / 2 &&
                surface.bottom() < rig.find("surfaces").height() / 2);
        rig.dragPixels("surfaces", {surface.center()}, Qt::LeftButton);
        const VoxelIndex picked = phantom::placeOf(rig.mask().grid, rig.bench().crosshair());
        QVERIFY(phantom::organ.contains(picked) && picked.j == phantom::organ.begin.j);
    }

    void wheelAndKeysScrollTheViewUnderThePointer() {
        Rig rig;
        rig.showPhantom({{0, 1, 2}, 0b100});
        QTRY_VERIFY(near(greyOf(phantom::lumpValue))(rig.colourAt("axial", inLump)));
        const int coronalDraws = rig.find<SceneWidget>("coronal").sceneDraws(),
                  axialDraws = rig.find<SceneWidget>("axial").sceneDraws();
        for (int halfNotch = 0; halfNotch < 6; ++halfNotch) rig.wheel("axial", {50, 50}, 60);
        QTRY_VERIFY(near(greyOf(phantom::organValue))(rig.colourAt("axial", inOrgan)));
        QCOMPARE(rig.find<SceneWidget>("axial").sceneDraws(), axialDraws + 1);
        QCOMPARE(rig.find<SceneWidget>("coronal").sceneDraws(), coronalDraws);

        rig.hover("axial", inLump);
        rig.key(Qt::Key_Down);
        QTRY_VERIFY(near(greyOf(phantom::lumpValue))(rig.colourAt("axial", inLump)));
        rig.hover("coronal", inLump);
        for (int step = 0; step < 4; ++step) rig.key(Qt::Key_PageUp);
        QTRY_VERIFY(near(greyOf(phantom::lumpValue))(rig.colourAt("coronal", inLump)));
        rig.wheel("coronal", {50, 50}, 120 * 100);
        QCOMPARE(rig.bench().crosshair().j, 39);
    }

    void zoomHoldsThePointerAndPanFollowsIt() {
        Rig rig;
        rig.showPhantom();
        goToOrgan(rig);
        const QPoint at = rig.pixelOf("axial", inOrgan);
        QTRY_VERIFY(rig.patchOf("axial", bright).contains(at));
        const QRect before = rig.patchOf("axial", bright);
        rig.wheel("axial", at, 240, Qt::ControlModifier);
        QTRY_VERIFY(rig.patchOf("axial", bright) != before);
        const QRect zoomed = rig.patchOf("axial", bright);
        QCOMPARE_LT((zoomed.topLeft() - (at + 1.44 * (before.topLeft() - at))).manhattanLength(), 4);
        QCOMPARE_LT(std::abs(zoomed.width() - 1.44 * before.width()), 3);

        const QPoint by(-60, 40);
        rig.dragPixels("axial", {at, at + by}, Qt::MiddleButton);
        QTRY_COMPARE(rig.patchOf("axial", bright), zoomed.translated(by));
        rig.dragPixels("axial", {at + by}, Qt::LeftButton);
        QVERIFY(holds(rig.saved(), 1, {phantom::organ}));
        rig.key(Qt::Key_S);
        rig.key(Qt::Key_F, Qt::ControlModifier);
        QTRY_COMPARE(rig.patchOf("axial", bright), before);
    }

    void presetsAndDraggingSetTheContrast() {
        Rig rig;
        rig.showPhantom();
        const auto lumpIs = [&](double width, double level) {
            const auto grey = static_cast<int>(255 * ((phantom::lumpValue - level) / width + 0.5));
            return near(QColor(grey, grey, grey))(rig.colourAt("axial", inLump));
        };
        QTRY_VERIFY(lumpIs(400, 40));
        rig.key(Qt::Key_F2);
        QTRY_VERIFY(lumpIs(1500, -600));
        QCOMPARE(rig.find<QComboBox>("presets").currentText(), "Lung");

        rig.key(Qt::Key_F1);
        rig.press("Window and level");
        rig.dragPixels("coronal", {{100, 100}, {100, 150}}, Qt::LeftButton);
        QTRY_VERIFY(lumpIs(400, 120));
        rig.dragPixels("coronal", {{100, 100}, {273, 100}}, Qt::LeftButton);
        QTRY_VERIFY(lumpIs(800, 120));
        QCOMPARE(rig.find<QComboBox>("presets").currentIndex(), -1);
    }

    void imageIsInterpolatedButLabelsAreNot() {
        Rig rig;
        rig.showPhantom();
        rig.click("axial", inLump);
        const QColor label = rig.colourOf("organ"), fill = filled(greyOf(phantom::lumpValue), label);
        QTRY_VERIFY(near(fill)(rig.colourAt("axial", {15, 30, 12})));

        // From the body into the lump: greys that rise, the outline at full strength, then at once the fill.
        const QImage shot = rig.pixels("axial");
        QPoint at = rig.pixelOf("axial", {6, 30, 12});
        while (qIsGray(shot.pixel(at))) ++at.rx();
        QCOMPARE_GT(qRed(shot.pixel(at - QPoint(1, 0))), greyOf(phantom::body).red() + 10);
        QVERIFY(near(label)(shot.pixel(at)));
        QVERIFY(!near(label, 20)(shot.pixel(at + QPoint(2, 0))));
        QCOMPARE_LT(std::abs(2 * at.x() - rig.pixelOf("axial", {7, 0, 0}).x() - rig.pixelOf("axial", {8, 0, 0}).x()),
                    4);

        rig.clickRow("labels", 0, 0);
        QTRY_VERIFY(near(greyOf(phantom::lumpValue))(rig.colourAt("axial", {15, 30, 12})));
    }

    void surfacesFollowTheLabels() {
        Rig rig;
        rig.showPhantom({{1, 0, 2}, 0b010});
        QVERIFY(rig.patchOf("surfaces", coloured).isEmpty());
        rig.click("axial", inLump);
        rig.addLabel("second");
        goToOrgan(rig);
        rig.click("axial", inOrgan);
        const auto surfaceOf = [&](const char* label) {
            return rig.patchOf("surfaces", [hue = rig.colourOf(label).hue()](QRgb pixel) {
                return coloured(pixel) && std::abs(QColor(pixel).hue() - hue) < 6;
            });
        };
        // From the front, the patient's left is on the right.
        QTRY_VERIFY(!surfaceOf("second").isEmpty() && surfaceOf("second").left() > surfaceOf("organ").right());
        QVERIFY(surfaceOf("second").center().y() < surfaceOf("organ").center().y());
        rig.dragPixels("surfaces", {{20, 100}, {380, 100}}, Qt::LeftButton);
        QTRY_VERIFY(surfaceOf("second").right() < surfaceOf("organ").left());

        rig.key(Qt::Key_Z, Qt::ControlModifier);
        QTRY_VERIFY(surfaceOf("second").isEmpty());
        QVERIFY(!surfaceOf("organ").isEmpty());
    }

    void volumeRenderingShowsTheScanWhereItIs() {
        Rig rig;
        Image image = phantom::make({{1, 2, 0}, 0b110});
        std::ranges::replace(image.voxels, phantom::organValue, 900.0F);
        io::writeImage(rig.folder() / "bone.nii", image);
        rig.show(rig.folder() / "bone.nii");
        rig.key(Qt::Key_V);
        const auto bone = [&] {
            rig.awaitSurfaces();
            return rig.patchOf("surfaces", [](QRgb pixel) { return qRed(pixel) > 60 && qRed(pixel) > qBlue(pixel); });
        };
        const QPoint middle = rig.find("surfaces").rect().center();
        QVERIFY(bone().left() > middle.x() && bone().bottom() < middle.y());
        rig.key(Qt::Key_3, Qt::KeypadModifier);  // From the left, where the front is on the left.
        QVERIFY(!bone().isEmpty() && bone().right() < middle.x());
        rig.dragPixels("surfaces", {bone().center()}, Qt::LeftButton);
        QCOMPARE(phantom::placeOf(image.grid, rig.bench().crosshair()).i, phantom::organ.end.i - 1);
    }

    void anObliqueScanIsPaintedOnItsOwnPlanes_data() {
        QTest::addColumn<QString>("view");
        QTest::addColumn<int>("across");
        QTest::newRow("sagittal") << "sagittal" << 0;
        QTest::newRow("coronal") << "coronal" << 1;
        QTest::newRow("axial") << "axial" << 2;
    }
    void anObliqueScanIsPaintedOnItsOwnPlanes() {
        QFETCH(const QString, view);
        QFETCH(const int, across);
        Rig rig;
        Image image = phantom::make();
        // Turned about two axes, so that no plane of the file is one of the patient's.
        const double sine = 0.5, cosine = std::numbers::sqrt3 / 2;
        image.grid.direction = {0.96, -0.28 * cosine, 0.28 * sine, 0.28, 0.96 * cosine, -0.96 * sine, 0, sine, cosine};
        io::writeImage(rig.folder() / "oblique.nii", image);
        rig.show(rig.folder() / "oblique.nii");
        rig.addLabel("organ");
        rig.press("Brush");
        rig.type("diameter", "7.8");
        VoxelIndex centre{12, 27, 6};
        centre[across] = phantom::size[across] / 2;  // The slice that the view opens on.
        rig.click(qPrintable(view), centre);
        const LabelMap mask = rig.saved();
        QVERIFY(mask.grid.matches(image.grid));
        for (std::size_t offset = 0; offset < mask.voxels.size(); ++offset) {
            const VoxelIndex at = mask.grid.voxelOf(offset);
            const double mm = std::hypot(at.i - centre.i, (at.j - centre.j) * 1.25, (at.k - centre.k) * 2.5);
            QCOMPARE(mask.voxels[offset] == 1, at[across] == centre[across] && mm <= 3.9);
        }
    }

    void eachLabelHasItsOwnLook() {
        Rig rig;
        rig.showPhantom();
        rig.click("axial", {22, 27, 12});
        rig.addLabel("second");
        rig.click("axial", inLump);
        const QColor grey = greyOf(phantom::lumpValue), otherGrey = greyOf(phantom::neighbourValue);
        const auto shows = [&](QColor inTheLump, QColor inTheOther) {
            rig.settle();
            return near(inTheLump)(rig.colourAt("axial", {15, 30, 12})) &&
                   near(inTheOther)(rig.colourAt("axial", {24, 30, 12}));
        };
        const QColor own = rig.colourOf("second"), both = filled(grey, own),
                     other = filled(otherGrey, rig.colourOf("organ"));
        QTRY_VERIFY(shows(both, other));
        rig.press("Outline only");
        QTRY_VERIFY(shows(grey, other));
        QCOMPARE_GT(rig.count("axial", near(own)), 100);
        rig.press("Outline only");
        rig.press("Show this label alone");
        QTRY_VERIFY(shows(both, otherGrey));
        rig.press("Show this label alone");
        rig.find<QAbstractSlider>("labelOpacity").setValue(444);  // One half.
        QTRY_VERIFY(
            shows({(grey.red() + both.red()) / 2, (grey.green() + both.green()) / 2, (grey.blue() + both.blue()) / 2},
                  other));

        // The middle of these two pieces lies in neither.
        goToOrgan(rig);
        rig.click("axial", inOrgan);
        rig.hover("axial", {30, 20, 17}, Qt::ShiftModifier);
        rig.settle();
        rig.press("Go to the label");
        QCOMPARE(rig.mask().at(rig.bench().crosshair()), 2);
    }

    void channelsAreSwitchedFusedOrShownSideBySide() {
        Rig rig;
        io::writeImage(rig.folder() / "two.nii", withTwoChannels());
        rig.show(rig.folder() / "two.nii");
        const auto lumpIn = [&](const char* view) { return QColor(rig.colourAt(view, inLump)); };
        QTRY_VERIFY(lumpIn("axial") != Qt::white && lumpIn("axial").value() > 200);
        rig.key(Qt::Key_BracketRight);
        QTRY_VERIFY(lumpIn("axial") == Qt::white && QColor(rig.colourAt("axial", {22, 27, 12})) == Qt::black);
        rig.choose("channels", "Channel 1");
        rig.choose("view", "Axial side by side");
        QTRY_VERIFY(lumpIn("beside") == Qt::white && lumpIn("axial") != Qt::white);

        const Rig::Colours white = near(Qt::white, 0);
        const QRect before = rig.patchOf("beside", white);
        rig.dragPixels("axial", {{100, 100}, {130, 80}}, Qt::MiddleButton);
        QTRY_COMPARE_LT((rig.patchOf("beside", white).center() - before.center() - QPoint(30, -20)).manhattanLength(),
                        3);
    }

    void aFusedImageLiesWhereItsOwnCoordinatesSay() {
        Rig rig;
        Image uptake = phantom::make({{2, 1, 0}, 0b011});
        std::ranges::transform(uptake.voxels, uptake.voxels.begin(),
                               [](float value) { return value == phantom::lumpValue ? 8 : 0; });
        io::writeImage(rig.outside("pet.nii"), uptake);
        rig.showStudy();
        rig.press("fusion");
        rig.press("Fuse an image…");
        rig.chooseFile(rig.outside("pet.nii"));
        const int halfWhite = (255 + greyOf(phantom::lumpValue).red()) / 2;
        QTRY_VERIFY(near({halfWhite, halfWhite, halfWhite})(rig.colourAt("axial", inLump)));
        QVERIFY(near(greyOf(phantom::neighbourValue))(rig.colourAt("axial", {22, 27, 12})));
        rig.press("Submit & next");  // It is another patient's.
        rig.settle();
        QTRY_VERIFY(near(greyOf(phantom::lumpValue))(rig.colourAt("axial", inLump)));
    }

    void anEditedPresetCarriesOver() {
        Rig rig;
        rig.showStudy();
        rig.choose("presets", "Edit…");
        auto& table = rig.find<QTableWidget>("presetTable");
        table.item(2, 1)->setText("200");
        table.item(2, 2)->setText("10");
        table.item(2, 1)->setText("-5");
        QVERIFY(rig.text("presetNote").contains("above 0"));
        closeDialog(rig);
        const auto threeQuarters = [&] { return near({191, 191, 191})(rig.colourAt("axial", inLump)); };
        QTRY_VERIFY(threeQuarters());
        rig.press("Submit & next");
        rig.settle();
        QTRY_VERIFY(threeQuarters());
        rig.show(rig.addCase("other"));
        rig.key(Qt::Key_F3);
        QTRY_VERIFY(threeQuarters());
    }

    void oneViewCanFillTheGrid() {
        Rig rig;
        rig.showPhantom();
        const int height = rig.find("coronal").height();
        goToOrgan(rig);
        rig.key(Qt::Key_M);
        QTRY_COMPARE_GT(rig.find("coronal").height(), 2 * height - 3);
        QTRY_VERIFY(near(greyOf(phantom::organValue))(rig.colourAt("coronal", inOrgan)));
        rig.key(Qt::Key_M);
        QTRY_COMPARE(rig.find("coronal").height(), height);
        QTRY_VERIFY(near(greyOf(phantom::organValue))(rig.colourAt("sagittal", inOrgan)));
        rig.choose("view", "Large sagittal");
        QTRY_VERIFY(rig.find("sagittal").width() > 2 * rig.find("axial").width());
        QTest::mouseClick(rig.find("axial").findChild<QWidget*>("enlarge"), Qt::LeftButton);
        QVERIFY(rig.find("axial").isVisible() && !rig.find("sagittal").isVisible());
    }

    void everyProfileKeepsTheEssentialsAndMakesTheHelp() {
        Rig rig;
        rig.show({});
        for (int action = 0; action <= static_cast<int>(Action::Help); ++action)
            QCOMPARE(bindingFor(static_cast<Action>(action)).action, static_cast<Action>(action));
        for (const Profile& profile : profiles()) {
            const Keymap keys(profile);
            rig.bench().preferences.keys.set(keys);
            rig.key(Qt::Key_Question, Qt::ShiftModifier);
            QStringList help;
            for (const QLabel* label : rig.find("help").findChildren<QLabel*>()) help << label->text();
            for (const BindingGroup& group : bindingGroups()) {
                for (const Binding& binding : group.bindings) {
                    // Were a trigger there twice, binding it again would take it from the other action.
                    QVERIFY2(Keymap(keys).bind(binding.action, keys.words(binding.action)).empty(), binding.id);
                    if (keys.words(binding.action).isEmpty()) continue;
                    QCOMPARE(help.value(help.lastIndexOf(binding.name) + 1), keys.describe(binding.action));
                }
            }
            for (const Action essential : {Action::UseTool, Action::Pan, Action::Brush, Action::Undo, Action::Submit})
                QVERIFY(!keys.words(essential).isEmpty());
            QVERIFY(rig.find("help").width() <= 1366 && rig.find("help").height() <= 700);
            closeDialog(rig);
        }
    }

    void keysChangedInTheEditorWorkAndAreKept() {
        Rig rig;
        rig.showPhantom();
        rig.choose("helpMenu", "Change keys…");
        rig.choose("profile", "ITK-SNAP");
        auto& table = rig.find<Table>("keyTable");
        const auto edit = [&](const char* action, const char* words) {
            table.setCurrentItem(table.findItems(action, Qt::MatchExactly, 1).at(0));
            rig.find<QLineEdit>("keyWords").setText(words);
            QTest::keyClick(&rig.find("keyWords"), Qt::Key_Return);
        };
        edit("Pan", "K");
        QVERIFY(rig.text("keyOutcome").contains("cannot be done with K"));
        edit("Move the crosshair", "middle-drag");
        QCOMPARE(rig.text("keyOutcome"), "Taken from: Pan");
        edit("Brush", "Alt+K");
        closeDialog(rig);

        rig.show(rig.options.open);
        rig.key(Qt::Key_4);
        QCOMPARE(rig.bench().tool(), Action::Click);
        rig.key(Qt::Key_K, Qt::AltModifier);
        QCOMPARE(rig.bench().tool(), Action::Brush);
        QVERIFY(rig.find("Brush").toolTip().contains("Alt+K"));
        rig.click("axial", inLump, Qt::MiddleButton);
        rig.key(Qt::Key_Left);
        rig.key(Qt::Key_Down, Qt::ShiftModifier);
        QCOMPARE(rig.bench().crosshair(), (VoxelIndex{11, 32, 12}));
    }

    void aFileOfKeysIsReadAsEditorsSaveIt() {
        const QString lines = "# Mine\n\tBrush\t=  ctrl+k  =\nwand = 5\n\nundo = Ctrl+Nothing\npan=\nPROFILE = slicer";
        QTemporaryDir folder;
        for (const auto encoding : {QStringConverter::Utf8, QStringConverter::Utf16LE, QStringConverter::Utf16BE}) {
            for (const char* ending : {"\n", "\r\n", "\r"}) {
                QFile file(folder.filePath("keys.txt"));
                QVERIFY(file.open(QIODevice::WriteOnly));
                file.write(
                    QStringEncoder(encoding, QStringConverter::Flag::WriteBom)(QString(lines).replace('\n', ending)));
                file.close();
                Preferences preferences(folder.path().toStdString());
                QString fault;
                preferences.failed.connect(
                    [&](const std::string& message) { fault = QString::fromStdString(message); });
                preferences.readKeys();
                const Keymap& keys = preferences.keys();
                QCOMPARE(keys.words(Action::Brush) + '|' + keys.words(Action::Pan), "Ctrl+K =|");
                QCOMPARE(keys.actionFor(Qt::Key_Z), Action::Undo);
                QVERIFY2(fault.contains("keys.txt: line 3: there is no action") && fault.contains("2 lines"),
                         qPrintable(fault));

                QStringList faults;
                const Keymap again = Keymap::parse(keys.text(), faults);
                QVERIFY(faults.isEmpty() && keys.text().startsWith(again.text()) && keys.text().contains("wand = 5"));
            }
        }
    }
};

}  // namespace limn::ui::viewing_test

LIMN_WINDOW_SUITE(limn::ui::viewing_test, ViewingTest)
#include "ViewingTest.moc"
