#include "ui/panels/TrainingCharts.h"

#include <algorithm>
#include <cmath>

#include "ui/theme/Text.h"
#include "ui/theme/Theme.h"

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

}  // namespace

QColor colourOf(Stage stage) { return stageColours.at(static_cast<std::size_t>(stage)); }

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

}  // namespace limn::ui
