#include "ui/panels/TrainingCharts.h"

#include <QGridLayout>
#include <algorithm>
#include <cmath>
#include <map>

#include "ui/widgets/Controls.h"
#include "ui/widgets/Table.h"

namespace limn::ui {
namespace {

constexpr std::array<QRgb, stageNames.size()> stageColours{0xf06f6a, 0xf09a5a, 0xe8c85a, 0xa8d065, 0x4ba3f0,
                                                           0x3568b8, 0xe283c4, 0xa58af0, 0x4fc9b0, 0x9aa6b6};
constexpr int fewestEpochsShown = 10;

void spanEpochs(Chart& chart, std::span<const EpochReport> epochs) {
    chart.firstX = epochs.front().epoch;
    chart.lastX = std::max(epochs.back().epoch, epochs.front().epoch + fewestEpochsShown - 1);
    chart.firstXName = QString("epoch %1").arg(chart.firstX);
    chart.lastXName = QString::number(chart.lastX);
}

QColor colourOf(Stage stage) { return stageColours.at(static_cast<std::size_t>(stage)); }

constexpr std::array<const char*, stageNames.size()> stageTitles{
    "wait for data", "transfer", "augment",   "simulate clicks", "forward",
    "backward",      "sync",     "optimizer", "validate",        "save"};

QString duration(double seconds) {
    return seconds < 1 ? QString("%1 ms").arg(std::lround(1000 * seconds)) : shortNumber(seconds) + " s";
}

QString describeWork(const std::vector<Work>& all) {
    if (all.empty()) return "No work on the data was timed.";
    std::map<std::string, double> byPlace;
    double total = 0;
    for (const Work& work : all) {
        byPlace[work.where] += work.seconds;
        total += work.seconds;
    }
    QStringList parts;
    for (const auto& [where, seconds] : byPlace)
        parts << (byPlace.size() > 1 ? duration(seconds) + " " : "") + "on the " + toQt(where);
    return "Preparing the data took " + duration(total) + (parts.size() > 1 ? ": " : " ") + parts.join(", ") + ".";
}

}  // namespace

Chart progressChart(std::span<const EpochReport> epochs) {
    Chart chart{.title = "Loss and Dice"};
    if (epochs.empty()) return chart;
    Series loss{"Loss", theme::warning}, dice{"Dice", theme::good, {}, true};
    for (const EpochReport& epoch : epochs) {
        if (std::isfinite(epoch.loss)) loss.points.emplace_back(epoch.epoch, epoch.loss);
        if (epoch.dice) dice.points.emplace_back(epoch.epoch, *epoch.dice);
    }
    chart.series = {loss, dice};
    for (Series& series : chart.series)
        series.name += series.points.empty() ? " –" : QString(" %1").arg(series.points.back().y(), 0, 'f', 3);
    chart.note = "Dice on held-out cases, without clicks";
    spanEpochs(chart, epochs);
    return chart;
}

Chart epochTimeChart(std::span<const EpochReport> epochs) {
    Chart chart{.title = "Epoch time", .stacked = true, .unit = " s"};
    if (epochs.empty()) return chart;
    epochs = epochs.last(std::min<std::size_t>(epochs.size(), 30));
    for (std::size_t stage = 0; stage < stageNames.size(); ++stage) {
        Series series{toQt(stageNames.at(stage)), colourOf(static_cast<Stage>(stage))};
        for (const EpochReport& epoch : epochs) series.points.emplace_back(epoch.epoch, epoch.stageSeconds.at(stage));
        chart.series.push_back(std::move(series));
    }
    const EpochReport& last = epochs.back();
    if (last.seconds > 0) {
        chart.note = QString("%1 s, %2 samples a second")
                         .arg(shortNumber(last.seconds), shortNumber(static_cast<double>(last.samples) / last.seconds));
    }
    spanEpochs(chart, epochs);
    return chart;
}

EpochBreakdown::EpochBreakdown()
    : waited_(makeLabel({}, "", "waited")),
      prepared_(makeLabel({}, "", "prepared")),
      stages_(new Table("stages", "Stages",
                        {{"Stage", 112}, {}, {"Time", 62, Qt::AlignRight}, {"Share", 50, Qt::AlignRight}})),
      work_(new Table("work", "Work on the data",
                      {{"Work on the data", 150}, {"Ran on", 102}, {}, {"Time", 62, Qt::AlignRight}})) {
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setHorizontalSpacing(12);
    for (QLabel* label : {waited_, prepared_}) label->setWordWrap(true);
    grid->addWidget(waited_, 0, 0, Qt::AlignTop);
    grid->addWidget(prepared_, 0, 1, Qt::AlignTop);
    grid->addWidget(stages_, 1, 0);
    grid->addWidget(work_, 1, 1);
    grid->setRowStretch(1, 1);
    grid->setColumnStretch(0, 4);
    grid->setColumnStretch(1, 5);
    setEpoch({});
}

void EpochBreakdown::setEpoch(const EpochReport& epoch) {
    const auto shareOf = [&](double seconds) { return epoch.seconds > 0 ? seconds / epoch.seconds : 0; };
    std::vector<Table::Row> stages, works;
    for (std::size_t stage = 0; epoch.epoch > 0 && stage < stageNames.size(); ++stage) {
        const double seconds = epoch.stageSeconds.at(stage);
        stages.push_back({{stageTitles.at(stage)},
                          {.colour = colourOf(static_cast<Stage>(stage)), .bar = shareOf(seconds)},
                          {duration(seconds)},
                          {percent(shareOf(seconds)), theme::muted}});
    }
    std::vector<Work> longestFirst = epoch.work;
    std::ranges::stable_sort(longestFirst, std::greater{}, &Work::seconds);
    works.reserve(longestFirst.size());
    for (const Work& work : longestFirst) {
        works.push_back({{toQt(work.name)},
                         {toQt(work.where), theme::muted},
                         {.colour = colourOf(work.stage),
                          .bar = work.seconds > 0 ? work.seconds / longestFirst.front().seconds : 0},
                         {duration(work.seconds)}});
    }
    stages_->setRows(stages);
    work_->setRows(works);

    const QString waited = QString("Epoch %1 took %2, and waited %3 for data.")
                               .arg(epoch.epoch)
                               .arg(duration(epoch.seconds), duration(epoch.secondsIn(Stage::Wait)));
    waited_->setText(epoch.epoch > 0 ? waited : "No epoch has finished yet.");
    prepared_->setText(epoch.epoch > 0 ? describeWork(epoch.work) : QString());
}

}  // namespace limn::ui
