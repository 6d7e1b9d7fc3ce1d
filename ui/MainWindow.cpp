#include "ui/MainWindow.h"

#include <QKeyEvent>
#include <QMimeData>
#include <QStackedWidget>
#include <utility>

#include "ui/dialogs/Dialogs.h"
#include "ui/import/ModelPicker.h"
#include "ui/panels/Panels.h"
#include "ui/patient/PatientWindows.h"
#include "ui/review/ReviewWindows.h"
#include "ui/runs/ReportWindow.h"
#include "ui/runs/RunsWindow.h"
#include "ui/views/ViewGrid.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {

MainWindow::MainWindow(WindowOptions options)
    : options_(std::move(options)),
      bench_(options_),
      toolbox_(bench_),
      files_(bench_, this, options_),
      demo_(bench_, files_, options_.makeDemo),
      bookmark_(bench_),
      body_(std::make_unique<QWidget>()) {
    layColumn(this, {body_.get()});
    const Opener open = [this](const std::filesystem::path& path) { files_.open(path); };
    QWidget *toolOptions = makeOptionsBar(bench_, toolbox_), *toolBar = makeToolBar(bench_, open);
    QWidget *middle = makeMiddle(open), *training = makeTrainingRow(bench_);
    layColumn(body_.get(), {toolBar, toolOptions, makeGuideBar(bench_), {middle, 1}, training, makeStatusBar(bench_)});
    addMeasurements(bench_, body_.get());
    for (const auto add : {addUptakeList, addSeriesList, addFollowUp, addReview, addHistory}) add(bench_, body_.get());
    setAcceptDrops(true);
    setFocusPolicy(Qt::StrongFocus);
    setFocus();

    Session& session = bench_.session;
    follow([&session, training] { training->setVisible(session.study().has_value()); }, session.studyChanged);
    follow([&session, toolOptions] { toolOptions->setVisible(session.shown() != nullptr); }, session.caseOpened);
    follow([this] { showTitle(); }, session.studyChanged, session.caseOpened);
    bench_.on(Action::Help, [this] { showHelp(bench_, body_.get()); });
    bench_.on(Action::FindCommand, [this] { showCommandSearch(bench_, body_.get()); });
    bench_.on(Action::EditKeys, [this] { showKeyEditor(bench_, body_.get()); });
    bench_.on(Action::EditPresets, [this] { showPresetEditor(bench_, body_.get()); });
    bench_.on(Action::Derive, [this] { showDeriveDialog(bench_, body_.get()); });
    bench_.on(Action::DescribeLabel, [this] { showLabelDialog(bench_, body_.get()); });
    bench_.on(Action::EnterSuv, [this] { showSuvDialog(bench_, body_.get()); });
    bench_.on(Action::About, [this] { showAbout(body_.get()); });
    bench_.on(Action::Runs, [this] { showRuns(); });
    bench_.on(Action::ChooseModel,
              [this] { (new ModelPicker(body_.get(), bench_.session, options_.services.findModels))->open(); });
    bench_.on(Action::OpenReport, [this] { askForReport(options_, body_.get()); });

    if (!options_.open.empty()) {
        files_.open(options_.open, [&session, learn = options_.startLearning] {
            if (learn) session.send(SetLearning{true});
        });
    }
    if (options_.opensDemo) bench_.trigger(Action::OpenDemo);
    bench_.preferences.readKeys();  // After that, since opening clears the notes.
}

// A field that loses the keyboard stores what was typed, and must do so while all the panels are there.
MainWindow::~MainWindow() {
    if (QWidget* typing = focusWidget()) typing->clearFocus();
}

QWidget* MainWindow::makeMiddle(const Opener& open) {
    QWidget* left = makePanel("side");
    left->setFixedWidth(210);
    QWidget* cases = makeCaseList(bench_);
    layColumn(left, {{cases, 4}, makeDivider(Qt::Horizontal), {makePromptList(bench_), 1}});

    QWidget* right = makePanel("side");
    right->setFixedWidth(250);
    layColumn(right, {{makeLabelList(bench_), 1},
                      makeNotes(bench_, right->width()),
                      makeDivider(Qt::Horizontal),
                      makeModelPanel(bench_)});

    auto* pages = new QStackedWidget;
    pages->addWidget(makeWelcome(bench_, open));
    pages->addWidget(makeViewGrid(bench_, toolbox_));

    QWidget* middle = makeRow({left, {pages, 1}, right}, 0);
    follow(
        [=, this] {
            const bool shown = bench_.session.shown() != nullptr;
            pages->setCurrentIndex(shown ? 1 : 0);
            left->setVisible(shown || bench_.session.study());
            cases->setVisible(bench_.session.study().has_value());
            right->setVisible(shown);
        },
        bench_.session.caseOpened, bench_.session.studyChanged);
    return middle;
}

void MainWindow::showTitle() {
    const Session& session = bench_.session;
    QStringList parts;
    if (session.shown()) parts << toQt(session.caseId());
    if (const auto& study = session.study()) parts << toQt(study->name) + (study->synthetic ? " (synthetic)" : "");
    if (const auto& study = session.study(); study && !study->isFirstReader) parts << "read by " + toQt(study->reader);
    parts << "Limn";
    setWindowTitle(parts.join(" – ").replace("[*]", "[*][*]"));  // Qt would take it for its own placeholder.
}

void MainWindow::showRuns() {
    if (runs_ == nullptr) runs_ = new RunsWindow(options_, this);
    const auto& study = bench_.session.study();
    runs_->present(study ? study->folder : std::filesystem::path());
}

void MainWindow::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape && focusWidget() != this) return setFocus();  // Back from a control.
    std::optional<Action> action = bench_.keys().actionFor(event->keyCombination());
    const bool stride = !action && event->modifiers().testFlag(Qt::ShiftModifier);
    if (stride)
        action = bench_.keys().actionFor((event->modifiers() & ~Qt::ShiftModifier) | event->keyCombination().key());
    if (!action) return;
    const Input input = bindingFor(*action).input;
    if ((stride && input != Input::Steps) || (event->isAutoRepeat() && input == Input::Once)) return;
    // A key ends the drag first, so that an undo or a submit never falls in the middle of a stroke.
    if (action != Action::Cancel) toolbox_.release();
    if (action == Action::HideLabels) keyHeld_.start();
    for (int step = 0; step < (stride ? 5 : 1); ++step) bench_.trigger(*action);
}

void MainWindow::keyReleaseEvent(QKeyEvent* event) {
    constexpr int peekMs = 350;
    if (bench_.keys().actionFor(event->keyCombination()) != Action::HideLabels || event->isAutoRepeat() || !hasFocus())
        return;
    if (keyHeld_.isValid() && keyHeld_.elapsed() > peekMs) bench_.trigger(Action::HideLabels);
    keyHeld_.invalidate();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    const QList<QUrl> urls = event->mimeData()->urls();
    if (urls.isEmpty() || !std::ranges::all_of(urls, &QUrl::isLocalFile)) return;
    event->setDropAction(Qt::CopyAction);  // After a move, a file manager would delete the scan.
    event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
    std::vector<std::filesystem::path> paths;
    for (const QUrl& url : event->mimeData()->urls()) paths.emplace_back(url.toLocalFile().toStdString());
    event->setDropAction(Qt::CopyAction);
    event->accept();
    files_.drop(paths);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    toolbox_.release();
    setFocus();  // Stores a comment that is being typed.
    bookmark_.store();
    const bool editsSettled = std::exchange(editsSettled_, false);
    if (!editsSettled && files_.wouldLoseEdits()) {
        event->ignore();
        files_.protectEdits([this] {
            editsSettled_ = true;
            close();
        });
    } else if (!runsSettled_ && runs_ != nullptr && runs_->holdsRuns()) {
        event->ignore();
        runs_->settleRuns([this] {
            editsSettled_ = runsSettled_ = true;
            close();
        });
    } else if (runs_ != nullptr) {
        runs_->close();
    }
}

}  // namespace limn::ui
