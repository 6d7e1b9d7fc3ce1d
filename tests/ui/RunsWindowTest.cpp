#include <sys/resource.h>

#include <QClipboard>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QProcess>
#include <QPushButton>
#include <QSlider>
#include <csignal>
#include <format>
#include <fstream>
#include <source_location>

#include "engine/core/platform/Process.h"
#include "engine/core/runs/EpochLog.h"
#include "engine/core/runs/RunEntry.h"
#include "engine/core/runs/RunList.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/volume/VolumeFiles.h"
#include "tests/ui/Rig.h"
#include "ui/runs/Comparison.h"
#include "ui/widgets/Plot.h"

namespace limn::ui::runs_window_test {

constexpr int caseCount = 4;

using Caller = std::source_location;

/// A failure gives the line that waited, and where the runs stood.
void await(const std::function<bool()>& condition, Caller caller = Caller::current()) {
    if (QTest::qWaitFor(condition, 120'000)) return;
    std::string failure = std::format("Line {} waited in vain.", caller.line());
    for (const RunInfo& run : listRuns())
        failure += std::format(" {} is {} at {}. {}", run.name(), nameOf(run.state), run.progress, run.message);
    QFAIL(failure.c_str());
}

/// The Runs window of a real main window, with the real program, a tiny dataset and a list of runs of its own.
class RunsRig : public Rig {
public:
    RunsRig() {
        qputenv("XDG_STATE_HOME", (folder() / "state").c_str());
        qputenv("XDG_CACHE_HOME", (folder() / "cache").c_str());
        qputenv("LIMN_RUNTIME_DIR", (folder() / "runtime").c_str());
        options.program = executablePath().parent_path() / "../bin/limn";
        options.findCase = io::findCase;
        writeDataset();
        show({});
        for (auto* button : window->findChildren<QAbstractButton*>("Training runs…"))
            QTest::mouseClick(button, Qt::LeftButton);
        QVERIFY(QTest::qWaitForWindowExposed(&find("runsWindow")));
    }
    ~RunsRig() {
        for (const RunInfo& run : listRuns())
            if (run.alive()) kill(run.pid, SIGKILL);
    }
    RunsRig(const RunsRig&) = delete;
    RunsRig& operator=(const RunsRig&) = delete;

    /// Its name would do harm in a shell.
    [[nodiscard]] Path dataset() const { return folder() / "it's $(a) \"set\"; *"; }
    [[nodiscard]] Path model(const std::string& name) const { return folder() / (name + ".safetensors"); }

    /// A bright cube. The truth can also claim one whole axial slice.
    void writeDataset(int claimedSlice = -1, LabelValue cube = 1) const {
        std::string listed;
        for (int index = 0; index < caseCount; ++index) {
            Image image{.grid = {.size = {16, 16, 16}}, .max = 100};
            LabelMap truth(image.grid);
            for (std::size_t offset = 0; offset < truth.voxels.size(); ++offset) {
                const VoxelIndex voxel = image.grid.voxelOf(offset);
                const bool inside = Box{{3 + index, 4, 4}, {9 + index, 10, 10}}.contains(voxel);
                image.voxels.push_back(inside ? 100.0F : static_cast<float>(offset % 7));
                truth.voxels[offset] = inside || voxel.k == claimedSlice ? cube : LabelValue{0};
            }
            const std::string name = std::format("c{}.nii", index);
            io::writeImage(dataset() / "imagesTr" / name, image);
            io::writeLabels(dataset() / "labelsTr" / name, truth, image);
            listed +=
                std::format(R"({}{{"image":"imagesTr/{}","label":"labelsTr/{}"}})", index > 0 ? "," : "", name, name);
        }
        std::ofstream(dataset() / "dataset.json")
            << std::format(R"({{"labels":{{"0":"background","{}":"<b>cube"}},"training":[{}]}})", cube, listed);
    }

    void type(const char* field, const std::string& text) const {
        find<QLineEdit>(field).selectAll();
        QTest::keyClicks(&find(field), QString::fromStdString(text));
    }
    /// Waits until a user could press it. A click sent through the window would let other events in before the
    /// release, and a change of focus or layout just then would cancel it.
    void push(const char* name, Caller caller = Caller::current()) const {
        const auto reachable = [&] {
            const QWidget& button = find(name);
            const QWidget* top = button.window();
            return button.isVisible() && button.isEnabled() &&
                   top->childAt(button.mapTo(top, button.rect().center())) == &button;
        };
        await(reachable, caller);
        QTest::mouseClick(&find(name), Qt::LeftButton);
    }
    void launch(const std::string& name, int epochs, const std::string& more = "--validation 0.5") const {
        push("New run");
        type("dataset", dataset());
        type("out", model(name));
        type("length", std::to_string(epochs));
        type("threads", "1");
        type("more", more);
        push("Start");
    }
    void awaitState(const char* state, Caller caller = Caller::current()) const {
        await([&] { return find("runState").isVisible() && text("runState").startsWith(state); }, caller);
    }
    void answer(QMessageBox::StandardButton button) const {
        auto* question = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
        QVERIFY(question != nullptr);
        QTest::mouseClick(question->button(button), Qt::LeftButton);
    }
    [[nodiscard]] const std::vector<Series>& lossCurves() const { return find<Plot>("runLoss").chart().series; }
};

RunInfo latestRun() { return listRuns().at(0); }

class RunsWindowTest : public QObject {
    Q_OBJECT

private slots:
    void launchesPausesStopsAndResumesARun() {
        RunsRig rig;
        rig.launch("first", 1000);
        rig.awaitState("Running");
        QCOMPARE(getpriority(PRIO_PROCESS, latestRun().pid), 19);
        QCOMPARE(latestRun().dataset, rig.dataset());

        rig.push("Pause");
        rig.awaitState("Paused");
        const double paused = latestRun().progress;
        rig.push("Resume");
        rig.awaitState("Running");
        await([&] { return latestRun().progress > paused; });
        rig.push("Stop");
        rig.awaitState("Stopped");
        QVERIFY(exists(rig.model("first")));

        const RunInfo stopped = latestRun();
        rig.push("Resume");
        await([&] { return latestRun().progress > stopped.progress; });
        kill(latestRun().pid, SIGKILL);
        rig.awaitState("Killed");
        await([&] { return rig.text("runsNotice").contains("was killed"); });
        rig.push("Resume");
        rig.awaitState("Running");
        QCOMPARE(listRuns().size(), 1U);
        QCOMPARE(latestRun().id(), stopped.id());
    }

    void theCopiedCommandIsTheOneThatRuns() {
        RunsRig rig;
        rig.launch("a 'b' `c`", 1000);
        rig.awaitState("Running");
        rig.push("New run");
        rig.push("Copy the command");
        QProcess shell;
        shell.start("sh", {"-c", R"(limn() { printf '%s\n' "$@"; }; )" + QApplication::clipboard()->text()});
        QVERIFY(shell.waitForFinished());
        std::string given;
        for (const std::string& word : latestRun().command) given += word + '\n';
        QCOMPARE(shell.readAllStandardOutput().toStdString(), given);

        rig.push("Start");
        await([&] { return rig.text("runsNotice").contains("is being written by another run"); });
    }

    void aLaunchThatFailsSaysWhy() {
        RunsRig rig;
        const auto awaitNotice = [&](const char* words) {
            await([&] { return rig.find("runsNotice").isVisible() && rig.text("runsNotice").contains(words); });
        };
        rig.launch("mistyped", 1, "--sede 1");
        awaitNotice("--sede");
        rig.launch("lost", 1, "--init nowhere.safetensors");
        awaitNotice("nowhere.safetensors");
        std::ofstream(rig.model("precious")) << "weights";
        rig.launch("precious", 1);
        awaitNotice("exists already");
        QCOMPARE(file_size(rig.model("precious")), 7U);
    }

    void attachesOverlaysExportsAndOpensAWorstCase() {
        RunsRig rig;
        rig.launch("window", 1);
        rig.awaitState("Finished");
        QProcess typed;
        typed.setWorkingDirectory(rig.folder().c_str());
        typed.start(rig.options.program.c_str(), {"train", rig.dataset().c_str(), "--out", "typed.safetensors",
                                                  "--epochs", "1000", "--threads", "1"});
        await([&] { return rig.find<RowList>("runList").count() == 2; });
        rig.clickRow("runList", 0);
        QCOMPARE(rig.text("runName"), "typed");
        await([&] { return !rig.lossCurves().empty(); });
        rig.push("Stop");
        QVERIFY(typed.waitForFinished(120'000));
        rig.awaitState("Stopped");

        QCOMPARE(rig.lossCurves().size(), 1U);
        rig.clickRow("runList", 0, 0);
        rig.clickRow("runList", 1);
        QCOMPARE(rig.lossCurves().size(), 2U);
        QVERIFY(rig.lossCurves()[0].colour != rig.lossCurves()[1].colour);
        for (const int row : {0, 1})
            QCOMPARE(rig.lossCurves()[row].points.front(),
                     QPointF(1, EpochLog(listRuns()[row].epochsFile()).epochs().front().loss));

        rig.find<QPushButton>("Export").menu()->actions().front()->trigger();
        rig.chooseFile(rig.folder() / "both.csv");
        await([&] { return rig.text("runsNotice").startsWith("Exported 2 runs"); });
        std::string table;
        std::getline(std::ifstream(rig.folder() / "both.csv"), table, '\0');
        QVERIFY(table.find("\n\"typed-") != std::string::npos && table.find("\n\"window-") != std::string::npos);

        rig.writeDataset(13, 7);  // The model knows the cube by another value.
        rig.clickRow("worstCases", 0);
        await([&] { return rig.find("truth").isVisible(); });
        QCOMPARE(rig.text("comparedCase"), rig.find<RowList>("worstCases").rows().front().text);
        QVERIFY(rig.text("comparisonScores").contains("&lt;b&gt;cube"));
        QVERIFY2(!rig.text("comparisonScores").contains("0.000"), qPrintable(rig.text("comparisonScores")));
        QCOMPARE(rig.find<QSlider>("slice").value(), 13);
        const auto labelled = [&](const char* view, double x, double y) {
            const QImage picture = rig.find(view).grab().toImage();
            const double pixelsPerVoxel = 0.98 * std::min(picture.width(), picture.height()) / 16;
            const QPointF at = QRectF(picture.rect()).center() + QPointF(x - 7.5, y - 7.5) * pixelsPerVoxel;
            return picture.pixelColor(at.toPoint()).saturation() > 20;
        };
        QVERIFY(labelled("truth", 13, 13) && !labelled("proposal", 13, 13));
        rig.wheel("proposal", {50, 50}, -6 * 120);
        QCOMPARE(rig.find<QSlider>("slice").value(), 7);
        QVERIFY(labelled("truth", 7, 7) && labelled("proposal", 7, 7) && !labelled("truth", 13, 13));
    }

    void opensTheWorstCasesOfAReport() {
        RunsRig rig;
        copy(rig.dataset() / "labelsTr", rig.folder() / "predictions");
        rig.writeDataset(13);
        const Rig::Path report = rig.folder() / "report.html";
        QCOMPARE(QProcess::execute(rig.options.program.c_str(),
                                   {"evaluate", rig.dataset().c_str(), "--predictions",
                                    (rig.folder() / "predictions").c_str(), "--report", report.c_str()}),
                 0);
        rig.find("runsWindow").close();
        rig.bench().trigger(Action::OpenReport);
        rig.chooseFile(report);
        await([&] { return rig.find<RowList>("worstCases").count() == caseCount; });
        rig.clickRow("worstCases", 2);
        const QString chosen = rig.find<RowList>("worstCases").rows()[2].text;
        await([&] { return rig.find("truth").isVisible() && rig.text("comparedCase") == chosen; });
        QVERIFY(rig.text("comparisonScores").contains("0.628"));  // 216 voxels, of 216 + 256.
        QCOMPARE(rig.find<QSlider>("slice").value(), 13);
    }

    void aComparisonScoresEachLearnedLabelWhole() {
        const RunsRig rig;
        WindowOptions options = rig.options;
        options.findCase = [](const Rig::Path& dataset, const std::string& id) {
            CaseFiles files = io::findCase(dataset, id);
            files.readTruth = [read = files.readTruth](const Image& image) {
                Flattened truth = read(image);
                truth.labels.insert(truth.labels.begin(),
                                    Label{.name = "margin", .value = 7, .derivation = Derivation{}});
                truth.labels.push_back({"corner", 8});
                truth.overlapping[8] = spansOf(Box{{3, 4, 4}, {6, 7, 7}}, image.grid);
                return truth;
            };
            return files;
        };
        const Comparison compared = compare(options, {rig.dataset(), "c0", {}, rig.dataset() / "labelsTr/c0.nii"}, {});
        QCOMPARE(compared.labels.size(), 2U);
        QVERIFY((compared.dice == std::vector<std::optional<double>>{1, 0}));
    }

    void aRunOutlivesTheWindowOnlyIfAsked_data() {
        QTest::addColumn<QMessageBox::StandardButton>("answer");
        QTest::addColumn<RunState>("state");
        QTest::newRow("the window dies unasked") << QMessageBox::NoButton << RunState::Stopped;
        QTest::newRow("stop it") << QMessageBox::Yes << RunState::Stopped;
        QTest::newRow("leave it running") << QMessageBox::No << RunState::Paused;
    }
    void aRunOutlivesTheWindowOnlyIfAsked() {
        QFETCH(const QMessageBox::StandardButton, answer);
        QFETCH(const RunState, state);
        RunsRig rig;
        rig.launch("tied", 1000);
        await([] { return !listRuns().empty() && latestRun().progress > 0; });
        if (answer != QMessageBox::NoButton) {
            QVERIFY(!rig.window->close());
            rig.answer(QMessageBox::Cancel);
            QVERIFY(!rig.window->close());
            rig.answer(answer);
            QVERIFY(!rig.window->isVisible() && !rig.find("runsWindow").isVisible());
        }
        rig.window.reset();
        // A run that has lost its window stops, whatever else it is asked.
        if (const RunInfo run = latestRun(); run.alive()) ask(run, RunRequest::Pause);
        await([] { return !latestRun().alive() || latestRun().state == RunState::Paused; });
        QCOMPARE(latestRun().state, state);
        if (state == RunState::Stopped) QVERIFY(exists(rig.folder() / "tied.safetensors.checkpoint"));
    }
};

}  // namespace limn::ui::runs_window_test

LIMN_WINDOW_SUITE(limn::ui::runs_window_test, RunsWindowTest)
#include "RunsWindowTest.moc"
