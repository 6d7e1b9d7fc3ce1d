#include <QDateTime>
#include <QMenu>
#include <algorithm>
#include <cmath>

#include "engine/core/runs/ShellWords.h"
#include "ui/dialogs/SaveDialog.h"
#include "ui/panels/TrainingCharts.h"
#include "ui/runs/Parts.h"

namespace limn::ui {
namespace {

// The list of runs says whose each colour is.
Chart overlayChart(const std::vector<RunBoard::Curve>& curves, bool ofDice) {
    Chart chart{.title = ofDice ? "Dice" : "Loss", .firstX = 1, .lastX = 10, .top = ofDice ? 1.0 : 0.0};
    for (const auto& [run, colour] : curves) {
        Series series{{}, colour};
        for (const EpochReport& epoch : *run->epochs)
            if (const double value = ofDice ? epoch.dice.value_or(NAN) : epoch.loss; std::isfinite(value))
                series.points.emplace_back(epoch.epoch, value);
        if (series.points.empty()) continue;
        series.name = QString::number(series.points.back().y(), 'f', 3);
        chart.lastX = std::max(chart.lastX, series.points.back().x());
        chart.series.push_back(std::move(series));
    }
    if (ofDice) chart.note = chart.series.empty() ? "No held-out case has been scored" : "On held-out cases, no clicks";
    if (!ofDice && chart.series.empty()) chart.note = "No epoch has ended";
    chart.firstXName = "epoch 1";
    chart.lastXName = QString::number(chart.lastX);
    return chart;
}

QString describeState(const ShownRun& run) {
    QString state = toQt(nameOf(run.state));
    state[0] = state[0].toUpper();
    if (run.state != RunState::Finished) state += QString(" at %1%").arg(static_cast<int>(100 * run.progress));
    QStringList parts{state};
    if (!run.epochs->empty()) parts << QString("epoch %1").arg(run.epochs->back().epoch);
    parts << toQt(run.host == thisHost() ? run.device : run.device + " of " + run.host);
    const auto started = QDateTime::fromSecsSinceEpoch(static_cast<qint64>(run.started));
    parts << "started " + started.toString("d MMM HH:mm") << "run " + toQt(run.id());
    if (run.replaced) parts << "a later run has replaced its model";
    return parts.join("  ·  ");
}

QWidget* makeExportButton(RunBoard& board) {
    QPushButton* button = makePushButton("Export", "save", {});
    button->setToolTip("The metrics of this run and of the ticked ones");
    auto* menu = new QMenu(button);
    const auto write = [&board, button](const MetricsTargets& to, Replace allowed) {
        board.exportMetrics(to, allowed, [&board, button, to](const QString& cause) {
            askToReplace(button, cause, [&board, to] { board.exportMetrics(to, Replace::Anything, {}); });
        });
    };
    menu->addAction("As CSV…", [=] {
        const auto chosen = [write](const std::filesystem::path& file) { write({.csv = file}, Replace::Nothing); };
        (new SaveDialog(button, "Export as CSV", "epochs", {{"CSV", {".csv"}}}, chosen))->open();
    });
    menu->addAction("For TensorBoard…", [=] {
        choosePath(
            button, "Choose TensorBoard's log folder", QFileDialog::Directory, {},
            [write](const QString& folder) { write({.tensorBoard = folder.toStdString()}, Replace::OwnOutput); });
    });
    button->setMenu(menu);
    return button;
}

// Behind a menu, because it cannot be undone.
QWidget* makeForgetButton(RunBoard& board) {
    QPushButton* button = makePushButton("Forget", "close", {});
    auto* menu = new QMenu(button);
    menu->addAction("Forget this run and its curves, and keep its model", [&board] {
        if (const ShownRun* run = board.selectedRun()) board.remove(*run);
    });
    button->setMenu(menu);
    return button;
}

QWidget* makeHeading(RunBoard& board) {
    const auto add = [&board](const char* text, const char* icon, const std::function<void(const ShownRun&)>& act) {
        return makePushButton(text, icon, [&board, act] {
            if (const ShownRun* run = board.selectedRun()) act(*run);
        });
    };
    QWidget* pause = add("Pause", "run-pause", [&board](const RunInfo& run) { board.request(run, RunRequest::Pause); });
    QWidget* resume = add("Resume", "run-start", [&board](const ShownRun& run) { board.resume(run); });
    QWidget* stop = add("Stop", "run-stop", [&board](const RunInfo& run) { board.request(run, RunRequest::Stop); });
    QWidget* remove = makeForgetButton(board);
    stop->setToolTip("Save a checkpoint and end. It can be resumed");
    QWidget* exporter = makeExportButton(board);
    QLabel* name = makeLine("title", "runName");
    board.changed.connect([=, &board] {
        const ShownRun* run = board.selectedRun();
        if (run == nullptr) return;
        const bool paused = run->state == RunState::Paused || run->state == RunState::Pausing;
        name->setText(toQt(run->name()));
        pause->setEnabled(run->state == RunState::Running);
        resume->setEnabled(paused || (run->resumable() && !board.starting()));
        stop->setEnabled(run->alive() && run->state != RunState::Stopping);
        remove->setEnabled(!run->alive());
        exporter->setEnabled(!run->epochs->empty());
    });
    return makeRow({{name, 1}, pause, resume, stop, exporter, remove});
}

}  // namespace

QWidget* makeRunPage(RunBoard& board) {
    QLabel *state = makeLine("", "runState"), *command = makeParagraph("muted", "runCommand");
    QLabel *failure = makeParagraph("", "runFailure"), *verdict = makeParagraph("", "runVerdict");
    auto *loss = new Plot("runLoss"), *dice = new Plot("runDice"), *times = new Plot("runTimes");
    auto* breakdown = new EpochBreakdown;
    QBoxLayout* plots = layRow(nullptr, {{loss, 4}, {dice, 4}, {times, 5}}, {0, 4, 0, 4}, 8);
    QWidget* page =
        makeColumn({makeHeading(board), state, command, failure, {plots, 1}, verdict, {breakdown, 1}}, pageMargins, 6);
    board.changed.connect([=, &board] {
        const ShownRun* run = board.selectedRun();
        if (run == nullptr) return;
        state->setText(describeState(*run));
        command->setText(toQt(commandLine(run->command)));
        failure->setText(toQt(run->message));
        failure->setVisible(!run->message.empty());
        loss->setChart(overlayChart(board.curves(), false));
        dice->setChart(overlayChart(board.curves(), true));
        times->setChart(epochTimeChart(*run->epochs));
        const EpochReport last = run->epochs->empty() ? EpochReport() : run->epochs->back();
        breakdown->setEpoch(last);
        verdict->setText(toQt(last.bottleneck));
        verdict->setVisible(!last.bottleneck.empty());
    });
    return page;
}

}  // namespace limn::ui
