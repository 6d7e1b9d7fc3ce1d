#include "ui/runs/RunsWindow.h"

#include <QScreen>
#include <QStackedWidget>
#include <QStyle>
#include <algorithm>

#include "ui/runs/ComparisonPage.h"
#include "ui/runs/Parts.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/RowList.h"

namespace limn::ui {
namespace {

QString detailOf(const ShownRun& run) {
    if (run.state == RunState::Running) return QString("%1%").arg(static_cast<int>(100 * run.progress));
    const EpochReport* scored = run.state == RunState::Finished ? run.lastScored() : nullptr;
    return scored != nullptr ? QString("Dice %1").arg(*scored->dice, 0, 'f', 3) : toQt(nameOf(run.state));
}

std::vector<CaseDice> worstCasesOf(const ShownRun* run) {
    const EpochReport* scored = run != nullptr && !run->replaced ? run->lastScored() : nullptr;
    return scored != nullptr ? scored->worst : std::vector<CaseDice>();
}

}  // namespace

RunsWindow::RunsWindow(const WindowOptions& options, QWidget* parent)
    : QWidget(parent, Qt::Window), board_(options.program), body_(std::make_unique<QWidget>()) {
    setObjectName("runsWindow");
    setWindowTitle("Runs – Limn");
    setFocusPolicy(Qt::ClickFocus);
    setFocus();
    resize((screen()->availableSize() - QSize(40, 60)).boundedTo({1400, 860}));

    auto* comparison = new ComparisonPage(options, "Back to the run");
    QWidget *form = makeRunForm(board_, dataset_), *run = makeRunPage(board_);
    auto* pages = new QStackedWidget;
    for (QWidget* page : std::initializer_list<QWidget*>{form, run, comparison}) pages->addWidget(page);
    QWidget* centre = makeColumn({{pages, 1}, makeNotice()});

    QWidget* edge = makePanel("divider");
    edge->setFixedWidth(1);
    layColumn(this, {body_.get()});
    layRow(body_.get(), {makeSide(*comparison), edge, {centre, 1}});

    comparison->left.connect([this] { comparedCase_.set({}); });
    board_.selected.changed.connect([this] { comparedCase_.set({}); });
    comparedCase_.changed.connect([comparison] { comparison->clear(); });
    follow(
        [=, this] {
            pages->setCurrentWidget(board_.selectedRun() == nullptr ? form
                                    : comparedCase_().empty()       ? run
                                                                    : comparison);
        },
        board_.changed, comparedCase_.changed);
}

QWidget* RunsWindow::makeSide(ComparisonPage& comparison) {
    QWidget* side = makePanel("side");
    side->setFixedWidth(270);
    layColumn(side,
              {makePushButton("New run", "run-new", [this] { board_.selected.set({}); }),
               makeLabel(" RUNS", "heading"),
               {makeRunList(), 2},
               makeDivider(Qt::Horizontal),
               makeLabel(" WORST VALIDATION CASES", "heading"),
               {makeWorstCases(comparison), 1}},
              {8, 12, 8, 8}, 8);
    return side;
}

QWidget* RunsWindow::makeRunList() {
    auto* list = new RowList("runList", "Runs");
    list->setPlaceholder("Your trainings show here, whether they start in this window or with limn train.");
    follow(
        [this, list] {
            const std::vector<RunBoard::Curve> curves = board_.curves();
            std::vector<RowList::Row> rows;
            for (const ShownRun& run : board_.runs()) {
                const auto curve = std::ranges::find(curves, &run, &RunBoard::Curve::run);
                const bool ticked = std::ranges::count(board_.ticked(), run.id()) > 0;
                rows.push_back({.text = toQt(run.name()),
                                .detail = detailOf(run),
                                .swatch = curve == curves.end() ? theme::border : curve->colour,
                                .buttons = {{ticked ? "ticked" : "unticked", "Overlay its curves", !ticked}},
                                .current = run.id() == board_.selected()});
            }
            list->setRows(std::move(rows));
        },
        board_.changed);
    list->rowClicked.connect([this](int row) {
        board_.selected.set(board_.runs().at(row).id());
        comparedCase_.set({});
    });
    list->buttonClicked.connect([this](int row, int /*button*/) {
        const std::string id = board_.runs().at(row).id();
        std::vector<std::string> ticked = board_.ticked();
        if (std::erase(ticked, id) == 0) ticked.push_back(id);
        board_.ticked.set(ticked);
        if (board_.selectedRun() == nullptr) board_.selected.set(id);
    });
    return list;
}

QWidget* RunsWindow::makeWorstCases(ComparisonPage& comparison) {
    auto* list = new RowList("worstCases", "Worst cases");
    follow(
        [this, list] {
            const ShownRun* run = board_.selectedRun();
            list->setPlaceholder(run == nullptr  ? "Select a run to see its cases beside their truth."
                                 : run->replaced ? "A later run has replaced this one's model."
                                                 : "No held-out case has been scored.");
            std::vector<RowList::Row> rows;
            for (const auto& [id, dice] : worstCasesOf(run))
                rows.push_back({.text = toQt(id),
                                .detail = QString("Dice %1").arg(dice, 0, 'f', 3),
                                .icon = "shown",
                                .current = id == comparedCase_()});
            list->setRows(std::move(rows));
        },
        board_.changed, comparedCase_.changed);
    list->rowClicked.connect([this, &comparison](int row) {
        const ShownRun* run = board_.selectedRun();
        comparedCase_.set(worstCasesOf(run).at(row).id);
        comparison.open({run->dataset, comparedCase_(), run->model});
    });
    return list;
}

QWidget* RunsWindow::makeNotice() {
    QWidget* banner = makePanel("banner");
    QWidget* holder = makeColumn({banner}, {pageMargins.left(), 0, pageMargins.right(), pageMargins.bottom()});
    QLabel* text = makeParagraph("", "runsNotice");
    QToolButton* dismiss = makeIconButton("dismiss", "Dismiss", "close");
    connect(dismiss, &QToolButton::clicked, holder, &QWidget::hide);
    layRow(banner, {{text, 1}, dismiss}, {12, 6, 6, 6}, 6);
    holder->hide();
    board_.noticed.connect([=](const QString& message, bool failure) {
        text->setText(message);
        banner->setProperty("failure", failure);
        banner->style()->polish(banner);
        holder->setVisible(!message.isEmpty());
    });
    return holder;
}

void RunsWindow::present(const std::filesystem::path& dataset) {
    if (!dataset.empty()) dataset_.set(toQt(dataset.string()));
    setWindowState(windowState() & ~Qt::WindowMinimized);
    show();
    raise();
    activateWindow();
}

void RunsWindow::settleRuns(const std::function<void()>& proceed) {
    const int count = board_.tiedRuns();
    const QString them = count == 1 ? "it" : "them";
    const QString text = count == 1 ? "A run that you started here has not ended."
                                    : QString("%1 runs that you started here have not ended.").arg(count);
    QMessageBox* question = makeQuestion(parentWidget(), "Training", text, QMessageBox::Yes | QMessageBox::No);
    question->setInformativeText("A stopped run saves a checkpoint first, and can be resumed.");
    question->button(QMessageBox::Yes)->setText("Stop " + them);
    question->button(QMessageBox::No)->setText("Leave " + them + " running");
    connect(question, &QMessageBox::finished, [this, proceed](int answer) {
        if (answer == QMessageBox::No) board_.releaseRuns();
        if (answer != QMessageBox::Cancel) proceed();
    });
    question->open();
}

}  // namespace limn::ui
