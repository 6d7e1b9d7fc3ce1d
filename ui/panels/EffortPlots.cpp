#include <algorithm>
#include <numeric>
#include <span>

#include "ui/panels/Panels.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Plot.h"

namespace limn::ui {
namespace {

QString meanOf(std::span<const QPointF> points) {
    const QPointF sum = std::accumulate(points.begin(), points.end(), QPointF());
    return QString::number(sum.y() / static_cast<double>(points.size()), 'f', 1);
}

Chart chartOf(const char* title, QColor colour, const std::vector<QPointF>& points) {
    constexpr int fewestShown = 10;
    if (points.empty()) return {.title = title, .note = "Submit a case to see what it took."};
    const std::size_t few = std::min<std::size_t>(5, points.size() / 2);
    const QString trend = QString("first %1: %2 a case, last %1: %3").arg(few);
    const int last = std::max(fewestShown, static_cast<int>(points.size()));
    const std::span all(points);
    return {.title = title,
            .note = few > 1 ? trend.arg(meanOf(all.first(few)), meanOf(all.last(few))) : meanOf(all) + " a case",
            .series = {{"", colour, points}},
            .stacked = true,
            .firstX = 1,
            .lastX = static_cast<double>(last),
            .firstXName = "first submitted",
            .lastXName = QString::number(last)};
}

}  // namespace

QWidget* makeEffortPlots(Workbench& bench) {
    auto *clickPlot = new Plot("clicksPlot"), *minutePlot = new Plot("minutesPlot");
    auto* changePlot = new Plot("changesPlot");
    QWidget* plots = makeColumn({clickPlot, minutePlot, changePlot}, {}, 8);
    plots->setFixedSize(420, 420);

    follow(
        [=, &bench] {
            std::map<int, Effort> inOrder;
            for (const CaseSummary& item : bench.session.cases())
                if (item.submitOrder > 0 && item.effort != Effort{}) inOrder[item.submitOrder] = item.effort;
            std::vector<QPointF> clicks, minutes;
            for (const auto& [order, effort] : inOrder) {
                const auto place = static_cast<double>(clicks.size() + 1);
                clicks.emplace_back(place, effort.clicks);
                minutes.emplace_back(place, effort.seconds / 60);
            }
            clickPlot->setChart(chartOf("Clicks", theme::accent, clicks));
            minutePlot->setChart(chartOf("Minutes", theme::good, minutes));

            std::vector<QPointF> changes;
            for (const double share : changedSharesOf(bench.session.cases()))
                changes.emplace_back(static_cast<double>(changes.size() + 1), 100 * share);
            Chart chart = chartOf("Proposal changed, in %", theme::warning, changes);
            if (changes.empty()) chart.note = "No submitted case has had a proposal yet.";
            changePlot->setChart(std::move(chart));
        },
        bench.session.studyChanged);
    return plots;
}

}  // namespace limn::ui
