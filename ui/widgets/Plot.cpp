#include "ui/widgets/Plot.h"

#include <QHBoxLayout>
#include <QPainter>
#include <algorithm>
#include <cmath>
#include <utility>

#include "ui/theme/Text.h"
#include "ui/theme/Theme.h"

namespace limn::ui {
namespace {

constexpr double textHeight = 14, axisWidth = 36;

double roundedUp(double value) {
    if (value <= 0) return 1;
    const double decade = std::pow(10, std::floor(std::log10(value)));
    for (const double step : {1.0, 2.0, 3.0, 4.0, 6.0, 8.0})
        if (value <= step * decade) return step * decade;
    return 10 * decade;
}

bool hasShares(const Chart& chart) { return std::ranges::any_of(chart.series, &Series::asShare); }

}  // namespace

Plot::Plot(const char* name) {
    setObjectName(name);
    setMinimumSize(200, 112);
}

void Plot::setChart(Chart chart) {
    setAccessibleName(chart.title);
    setAccessibleDescription(chart.note);
    chart_ = std::move(chart);
    setToolTip(plainTip(chart_.note));
    update();
}

void Plot::setCorner(QWidget* corner) {
    corner_ = corner;
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 2, 3, 0);
    layout->addWidget(corner, 0, Qt::AlignTop | Qt::AlignRight);
}

double Plot::top() const {
    if (chart_.top > 0) return chart_.top;
    std::vector<double> heights{0};
    for (const Series& series : chart_.series) {
        if (series.asShare) continue;
        heights.resize(std::max(heights.size(), series.points.size()));
        for (std::size_t n = 0; n < series.points.size(); ++n)
            heights[n] =
                chart_.stacked ? heights[n] + series.points[n].y() : std::max(heights[n], series.points[n].y());
    }
    return roundedUp(std::ranges::max(heights));
}

void Plot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme::window);
    painter.drawRoundedRect(rect(), 5, 5);

    const QRectF within = QRectF(rect()).adjusted(10, 6, -10, -4);
    painter.setFont(theme::font(12));
    painter.setPen(theme::text);
    QRectF title;
    painter.drawText(within, Qt::AlignTop | Qt::TextSingleLine, chart_.title, &title);
    painter.setFont(theme::font(11));
    painter.setPen(theme::muted);
    if (chart_.series.empty()) {
        painter.drawText(within.adjusted(0, textHeight, 0, 0), Qt::AlignCenter | Qt::TextWordWrap, chart_.note);
        return;
    }
    const QRectF note = within.adjusted(title.width() + 10, 1, corner_ != nullptr ? -corner_->width() : 0, 0);
    painter.drawText(note, Qt::AlignTop | Qt::TextSingleLine,
                     painter.fontMetrics().elidedText(chart_.note, Qt::ElideRight, static_cast<int>(note.width())));

    const QRectF below = within.adjusted(0, 21, 0, 0);
    const double legend = paintLegend(painter, below);
    const QRectF area = below.adjusted(axisWidth - 4, 5, -legend - (hasShares(chart_) ? 28 : 4), -textHeight - 1);
    paintAxes(painter, area);
    if (chart_.stacked) {
        paintBars(painter, area);
    } else {
        paintLines(painter, area);
    }
}

double Plot::paintLegend(QPainter& painter, const QRectF& within) const {
    if (chart_.series.front().name.isEmpty()) return 0;
    const auto perColumn = std::max<std::ptrdiff_t>(1, static_cast<std::ptrdiff_t>(within.height() / textHeight));
    const std::ptrdiff_t count = std::ssize(chart_.series), columns = (count + perColumn - 1) / perColumn;
    double width = 0;
    for (const Series& series : chart_.series)  // In steps, so that a changing figure does not move the plot.
        width = std::max(width, 10 * std::ceil((painter.fontMetrics().horizontalAdvance(series.name) + 18) / 10.0));
    for (std::ptrdiff_t n = 0; n < count; ++n) {
        const auto [column, row] = std::div(n, perColumn);
        const QRectF entry(within.right() - static_cast<double>(columns - column) * width + 6,
                           within.top() + static_cast<double>(row) * textHeight, width, textHeight);
        painter.fillRect(QRectF(entry.left(), entry.top() + 3, 8, 8), chart_.series[n].colour);
        painter.setPen(theme::text);
        painter.drawText(entry.adjusted(12, 0, 0, 0), Qt::AlignVCenter, chart_.series[n].name);
    }
    return static_cast<double>(columns) * width;
}

void Plot::paintAxes(QPainter& painter, const QRectF& area) const {
    painter.setFont(theme::font(10));
    const double highest = top();
    // With two axes, each takes its series' colour.
    const auto colourOf = [&](bool asShare) {
        const auto series = std::ranges::find(chart_.series, asShare, &Series::asShare);
        return hasShares(chart_) && series != chart_.series.end() ? series->colour : theme::muted;
    };
    for (const double share : {0.0, 0.5, 1.0}) {
        const double y = std::round(area.bottom() - share * area.height()) + 0.5;
        painter.setPen(theme::border);
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
        painter.setPen(colourOf(false));
        painter.drawText(QRectF(area.left() - axisWidth - 5, y - 7, axisWidth, 14), Qt::AlignRight | Qt::AlignVCenter,
                         shortNumber(share * highest) + chart_.unit);
        painter.setPen(colourOf(true));
        if (hasShares(chart_))
            painter.drawText(QRectF(area.right() + 5, y - 7, axisWidth, 14), Qt::AlignVCenter, shortNumber(share));
    }
    painter.setPen(theme::muted);
    const QRectF names(area.left(), area.bottom() + 2, area.width(), textHeight);
    painter.drawText(names, Qt::AlignLeft, chart_.firstXName);
    painter.drawText(names, Qt::AlignRight, chart_.lastXName);
}

void Plot::paintLines(QPainter& painter, const QRectF& area) const {
    for (const Series& series : chart_.series) {
        const double highest = series.asShare ? 1 : top();
        QPolygonF line;
        for (const QPointF point : series.points) {
            line << QPointF(area.left() + area.width() * (point.x() - chart_.firstX) / (chart_.lastX - chart_.firstX),
                            area.bottom() - area.height() * std::clamp(point.y() / highest, 0.0, 1.0));
        }
        if (line.empty()) continue;
        painter.setPen(QPen(series.colour, 1.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        painter.drawPolyline(line);
        painter.setBrush(series.colour);
        painter.drawEllipse(line.back(), 2, 2);
    }
}

void Plot::paintBars(QPainter& painter, const QRectF& area) const {
    const double pitch = area.width() / (chart_.lastX - chart_.firstX + 1), pixelsPerUnit = area.height() / top();
    for (std::size_t n = 0; n < chart_.series.front().points.size(); ++n) {
        double bottom = area.bottom();
        for (const Series& series : chart_.series) {
            const double height = series.points[n].y() * pixelsPerUnit;
            bottom -= height;
            const double left = area.left() + (series.points[n].x() - chart_.firstX + 0.12) * pitch;
            painter.fillRect(QRectF(left, bottom, pitch * 0.76, height), series.colour);
        }
    }
}

}  // namespace limn::ui
