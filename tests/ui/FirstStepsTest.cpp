#include <QAbstractButton>
#include <QDialog>
#include <QLineEdit>
#include <QProgressBar>
#include <QSemaphore>

#include "engine/core/Error.h"
#include "tests/ui/Rig.h"

namespace limn::ui::first_steps_test {

using namespace phantom;

constexpr VoxelIndex inLump{12, 28, 12}, inNeighbour{22, 28, 12};

void offerDemo(Rig& rig) {
    rig.showStudy();
    rig.options.makeDemo = [&rig](const Progress& /*progress*/) { return rig.folder(); };
    rig.show({});
}

void openDemo(Rig& rig) {
    rig.press("Try the demo");
    QTRY_VERIFY(rig.bench().session.learning().isOn());
    rig.settle();
}

void search(Rig& rig, const QString& typed) {
    rig.key(Qt::Key_P, Qt::ControlModifier | Qt::ShiftModifier);
    QTest::keyClicks(&rig.find("commandName"), typed);
}

/// What a screen reader could call it.
bool isNamed(const QWidget& control) {
    const auto* button = qobject_cast<const QAbstractButton*>(&control);
    const QList<QLabel*> labels = control.window()->findChildren<QLabel*>();
    return !control.accessibleName().isEmpty() || (button != nullptr && !button->text().trimmed().isEmpty()) ||
           std::ranges::count(labels, &control, &QLabel::buddy) > 0;
}

/// Not a part that Qt makes within a control.
bool isControl(const QWidget& widget) {
    constexpr std::array compound{"QComboBox", "QAbstractSpinBox", "QAbstractItemView", "QKeySequenceEdit"};
    constexpr std::array kinds{"QAbstractButton", "QComboBox", "QAbstractSpinBox", "QAbstractItemView",
                               "QLineEdit",       "QSlider",   "QPlainTextEdit"};
    for (const QWidget* above = widget.parentWidget(); above != nullptr; above = above->parentWidget())
        if (std::ranges::any_of(compound, [&](const char* kind) { return above->inherits(kind); })) return false;
    return std::ranges::any_of(kinds, [&](const char* kind) { return widget.inherits(kind); });
}

class FirstStepsTest : public QObject {
    Q_OBJECT

private slots:
    void theWindowIsThereWhileTheDemoIsMade() {
        Rig rig;
        QSemaphore shown;
        rig.addCase("a");
        rig.options.opensDemo = true;
        rig.options.makeDemo = [&](const Progress& progress) {
            progress(0.4);
            shown.tryAcquire(1, 60'000);
            return rig.folder();
        };
        rig.show({});
        QTRY_COMPARE(rig.find<QProgressBar>("demoProgress").value(), 40);
        QVERIFY(rig.find("demoProgress").isVisible());
        shown.release();
        QTRY_VERIFY(rig.find("guideBar").isVisible());
        QTRY_COMPARE(rig.bench().session.caseId(), "a");
    }

    void aDemoThatCannotBeMadeSaysWhy() {
        Rig rig;
        rig.options.makeDemo = [](const Progress& /*progress*/) -> Rig::Path { throw Error("The disk is full."); };
        rig.show({});
        rig.press("Try the demo");
        QTRY_COMPARE(rig.banners(), "The disk is full.");
        for (const char* way : {"Try the demo", "Open folder…", "Import DICOM…", "Get from an archive…"})
            QVERIFY2(rig.find(way).isVisible(), way);
    }

    void theGuideFollowsTheWorkAndIsShownOnce() {
        Rig rig;
        offerDemo(rig);
        openDemo(rig);
        QCOMPARE(rig.text("guideStep"), "1 of 6 · Click");
        const QRect view = rig.find("axial").geometry();
        for (const auto& [place, next] : {std::pair{inLump, "2 of 6 · Correct"}, {inNeighbour, "3 of 6 · Submit"}}) {
            rig.click("axial", place);
            rig.settle();
            QCOMPARE(rig.text("guideStep"), next);
        }
        QCOMPARE(rig.find("axial").geometry(), view);
        rig.press("Submit & next");
        QTRY_COMPARE(rig.text("guideStep"), "4 of 6 · Learn");
        rig.trainerSays({ModelVersion{.id = 1, .file = "version", .dice = 0.8, .promoted = true}});
        QTRY_COMPARE(rig.text("guideStep"), "5 of 6 · Proposal");
        rig.settle();
        rig.press("Propose");  // The case may have opened after the version came, or before.
        QVERIFY(holds(rig.mask(), 1, {organ}));
        rig.press("Submit & next");
        QTRY_COMPARE(rig.text("guideStep"), "6 of 6 · Training");
        QVERIFY(rig.text("guideText").contains("2 → 0") && rig.find("epochTimePlot").isVisible());
        rig.press("guideNext");
        QVERIFY(!rig.find("guideBar").isVisible());

        rig.show({});
        openDemo(rig);
        QVERIFY(!rig.find("guideBar").isVisible());
        rig.choose("helpMenu", "Guide");
        QVERIFY(rig.find("guideBar").isVisible());
    }

    void notesCoverNoViewAndMoveNone() {
        Rig rig;
        rig.showStudy();
        const auto placeOf = [&](const QWidget& widget) {
            return QRect(widget.mapTo(rig.window.get(), QPoint()), widget.size());
        };
        const QRect views = placeOf(rig.find("axial")) | placeOf(rig.find("surfaces"));
        Session& session = rig.bench().session;
        session.storageProblem.set("The disk is full.");
        for (const char letter : {'a', 'b', 'c'}) session.failed(std::string(900, letter));
        rig.settle();
        QTRY_COMPARE_GT(rig.find("notes").height(), 100);
        QVERIFY(rig.find("storageProblem").isVisible() && !placeOf(rig.find("notes")).intersects(views));
        QCOMPARE(placeOf(rig.find("axial")) | placeOf(rig.find("surfaces")), views);
    }

    void theSearchFindsEveryActionByItsName() {
        Rig rig;
        rig.showStudy();
        search(rig, {});
        for (const BindingGroup& group : bindingGroups())
            for (const Binding& binding : group.bindings) {
                if (!suits(Trigger{}, binding.input) || binding.action == Action::FindCommand) continue;
                rig.find<QLineEdit>("commandName").setText(QString(binding.name).toLower());
                QCOMPARE(rig.find<RowList>("commands").rows().at(0).text, QString(binding.name));
            }
        rig.find<QLineEdit>("commandName").setText("holes fill");
        QTest::keyClick(&rig.find("commandName"), Qt::Key_Return);
        QCOMPARE(rig.bench().tool(), Action::FillHoles);
    }

    void aCaseIsOutlinedAndChosenWithTheKeyboardAlone() {
        Rig rig;
        rig.showStudy();
        rig.bench().crosshair.set({27, 28, 12});
        rig.key(Qt::Key_Left, Qt::AltModifier | Qt::ShiftModifier);
        rig.key(Qt::Key_Return, Qt::ShiftModifier);
        QVERIFY(holds(rig.mask(), 1, {neighbour}));

        for (int left = 100; left > 0 && !rig.find("cases").hasFocus(); --left) rig.key(Qt::Key_Tab);
        for (const Qt::Key key : {Qt::Key_Down, Qt::Key_Down, Qt::Key_Return}) rig.key(key);
        rig.settle();
        QCOMPARE(rig.bench().session.caseId(), "c");
        rig.key(Qt::Key_Escape);
        QVERIFY(rig.window->hasFocus());
    }

    void everyControlHasANameAndIsReachedByTab() {
        Rig rig;
        rig.showStudy();
        using enum Action;
        for (const Action action : {Derive, DescribeLabel, EnterSuv, EditKeys, EditPresets, Help, FindCommand,
                                    GetFromArchive, ChooseModel, Runs})
            rig.bench().trigger(action);
        QStringList faults;
        int controls = 0;
        for (const QWidget* widget : rig.window->findChildren<QWidget*>()) {
            if (!isControl(*widget)) continue;
            ++controls;
            const QString name = widget->objectName() + " " + widget->metaObject()->className();
            const bool hasOwnKeys = widget->objectName() == "enlarge" || widget->objectName() == "commands";
            if (!isNamed(*widget)) faults << name + " has no name";
            if ((widget->focusPolicy() & Qt::TabFocus) == 0 && !hasOwnKeys) faults << name + " is out of reach";
        }
        QCOMPARE_GT(controls, 150);
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
    }
};

}  // namespace limn::ui::first_steps_test

LIMN_WINDOW_SUITE(limn::ui::first_steps_test, FirstStepsTest)
#include "FirstStepsTest.moc"
