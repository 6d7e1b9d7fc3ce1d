#include <QDate>
#include <QDialog>

#include "ui/patient/PatientWindows.h"
#include "ui/theme/Text.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"
#include "ui/widgets/Plot.h"
#include "ui/widgets/Table.h"

namespace limn::ui {
namespace {

QString titleOf(const LesionCourse& course) {
    return toQt(course.label) + (course.lesion > 0 ? QString(", lesion %1").arg(course.lesion) : "");
}

/// Each lesion's size over the patient's examinations.
class FollowUpWindow : public QDialog {
public:
    FollowUpWindow(Workbench& bench, QWidget* parent) : QDialog(parent), bench_(bench) {
        setObjectName("followUp");
        setWindowTitle("Change over time");
        resize(720, 520);
        plot_->setMinimumHeight(190);
        layColumn(this,
                  {{table_, 1},
                   plot_,
                   makeRow({{makeWrappedLabel(
                                 "Lesions are told apart in the series that are registered to this case, or share "
                                 "its frame of reference.",
                                 "muted"),
                             1},
                            makeChoice("followedMeasure", "Measure to plot", plotsAxis_, {"Volume", "Long axis"})})},
                  {12, 12, 12, 10}, 8);
        connect(table_, &QTreeWidget::clicked, [this](const QModelIndex& at) {
            if (const std::optional<VoxelIndex>& voxel = voxels_.at(at.row())) bench_.crosshair.set(*voxel);
        });
        bench.on(Action::ShowFollowUp, [&bench] { bench.session.send(FollowLesions{}); });
        bench.session.caseOpened.connect([this] { hide(); });
        bench.session.followedUp.connect([this](const FollowedUp& followed) {
            followed_ = followed;
            list();
            plot();
            show();
            raise();
        });
        plotsAxis_.changed.connect([this] { plot(); });
    }

private:
    void list() {
        std::vector<Table::Row> rows;
        voxels_.clear();
        for (const LesionCourse& course : followed_.courses) {
            std::optional<LabelMeasures> first;
            for (std::size_t n = 0; n < course.measures.size(); ++n) {
                const PatientSeries& series = followed_.series[n];
                Table::Row row{
                    {n > 0 ? QString()
                           : (course.lesion > 0 ? QString("    Lesion %1").arg(course.lesion) : toQt(course.label))},
                    {series.date.empty() ? toQt(series.caseId) : toQt(series.date + "  " + series.modality),
                     theme::muted}};
                const std::optional<LabelMeasures>& now = course.measures[n];
                for (const auto figure : {&LabelMeasures::volumeMl, &LabelMeasures::longestDiameterMm}) {
                    const bool compares = now && first && (*first).*figure > 0;
                    row.push_back({now ? shortNumber((*now).*figure) : "–"});
                    row.push_back({compares ? QString::asprintf(
                                                  "%+ld%%", std::lround(100 * ((*now).*figure / (*first).*figure - 1)))
                                            : "",
                                   theme::muted});
                }
                row.push_back({now ? shortNumber(now->max) : "–"});
                if (!first) first = now;
                rows.push_back(row);
                voxels_.push_back(course.voxel);
            }
        }
        table_->setRows(rows);
    }

    void plot() {
        const std::vector<PatientSeries>& series = followed_.series;
        if (series.empty()) return;
        const auto dayOf = [](const PatientSeries& one) {
            return static_cast<double>(QDate::fromString(toQt(one.date), Qt::ISODate).toJulianDay());
        };
        const bool isDated =
            std::ranges::count(series, "", &PatientSeries::date) == 0 && series.front().date != series.back().date;
        const auto placeOf = [&](std::size_t n) {
            return isDated ? dayOf(series[n]) - dayOf(series.front()) : static_cast<double>(n);
        };
        const auto nameOf = [&](const PatientSeries& one) { return toQt(isDated ? one.date : one.caseId); };
        Chart chart{.title = plotsAxis_() == 0 ? "Volume" : "Long axis",
                    .lastX = placeOf(series.size() - 1),
                    .firstXName = nameOf(series.front()),
                    .lastXName = nameOf(series.back()),
                    .unit = plotsAxis_() == 0 ? " mL" : " mm"};
        constexpr std::size_t mostLines = 6;
        for (const LesionCourse& course :
             std::span(followed_.courses).first(std::min(followed_.courses.size(), mostLines))) {
            Series line{titleOf(course),
                        QColor::fromHsv(static_cast<int>(190 + 137 * chart.series.size()) % 360, 150, 240)};
            for (std::size_t n = 0; n < series.size(); ++n)
                if (const std::optional<LabelMeasures>& now = course.measures[n])
                    line.points.emplace_back(placeOf(n), plotsAxis_() == 0 ? now->volumeMl : now->longestDiameterMm);
            chart.series.push_back(line);
        }
        plot_->setChart(chart);
    }

    Workbench& bench_;
    FollowedUp followed_;
    std::vector<std::optional<VoxelIndex>> voxels_;  ///< For each row.
    Setting<int> plotsAxis_;
    Table* table_ = new Table("followUpTable", "Lesions over time",
                              {{"Lesion"},
                               {"Series", 140},
                               {"Volume, mL", 90, Qt::AlignRight},
                               {"Change", 70, Qt::AlignRight},
                               {"Long axis, mm", 106, Qt::AlignRight},
                               {"Change", 70, Qt::AlignRight},
                               {"Max", 64, Qt::AlignRight}});
    Plot* plot_ = new Plot("followUpPlot");
};

}  // namespace

void addFollowUp(Workbench& bench, QWidget* parent) { new FollowUpWindow(bench, parent); }

}  // namespace limn::ui
