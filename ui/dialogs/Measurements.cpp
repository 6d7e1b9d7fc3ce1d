#include <QTimer>

#include "engine/core/measure/Measuring.h"
#include "engine/core/tools/Deriving.h"
#include "ui/dialogs/Dialogs.h"
#include "ui/report/KeyPicture.h"
#include "ui/report/MeasureRows.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"
#include "ui/widgets/Table.h"

namespace limn::ui {
namespace {

std::vector<Table::Column> columns() {
    std::vector<Table::Column> all;
    for (const QString& heading : measureHeadings(false))
        all.push_back(all.empty() ? Table::Column{heading}
                                  : Table::Column{heading, heading.size() > 7 ? 82 : 60, Qt::AlignRight});
    return all;
}

class Measurements : public QDialog {
public:
    Measurements(Workbench& bench, QWidget* parent) : QDialog(parent), bench_(bench) {
        setObjectName("measurements");
        setWindowTitle("Measurements");
        resize(800, 320);
        QPushButton* csv = makeButton(bench, Action::ExportMeasures);
        QPushButton* report = makeButton(bench, Action::ExportReport);
        QComboBox* image =
            makeChoice("measuredImage", "Image to measure on", onFused_, {"On the scan", "On the fused image"});
        QPushButton* close = makeButton("close", "Close", [this] { accept(); });
        for (QPushButton* button : {csv, report, close}) button->setAutoDefault(false);
        connect(table_, &QTreeWidget::clicked, [this](const QModelIndex& at) { goTo(at.row()); });
        QWidget* keyImages = makeKeyImageList(bench);
        note_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        layColumn(this,
                  {{table_, 1}, caveats_, keyImages, layRow(nullptr, {image, {note_, 1}, csv, report, close}, {}, 8)},
                  {12, 12, 12, 10}, 8);
        keyImages->hide();

        // Measuring holds the engine up, so it waits for a pause in the edits.
        pause_.setSingleShot(true);
        pause_.setInterval(500);
        pause_.callOnTimeout([this] { measure(); });
        Session& session = bench.session;
        session.caseOpened.connect([this] { list({}); });
        follow(
            [this, image] {
                const std::optional<Fusion>& fusion = bench_.display.fusion();
                image->setVisible(fusion.has_value());
                onFused_.set(fusion && isPet(*fusion->image) ? 1 : 0);
            },
            bench.display.fusion.changed);
        follow([this] { outdate(); }, session.caseOpened, session.maskChanged, session.labelsChanged,
               bench.display.channel.changed, bench.display.fusion.changed, onFused_.changed);
        follow([csv, &session] { csv->setVisible(session.study().has_value()); }, session.studyChanged);
        session.measured.connect([this](const Measured& measured) {
            if (measured.caseId == bench_.session.caseId()) list(measured.labels);
        });
        bench.on(Action::Measure, [this] {
            show();
            raise();
            measure();
        });
    }

private:
    void outdate() {
        if (!isVisible()) return;
        note_->setText("Measuring…");
        pause_.start();
    }

    void measure() {
        if (!isVisible()) return;
        const ReadImage read = bench_.imageToRead(onFused_() != 0);
        if (!bench_.session.send(Measure{read.channel, read.fused})) outdate();
    }

    void list(std::vector<LabelMeasures> measures) {
        measures_ = std::move(measures);
        const Image& image = bench_.imageToRead(onFused_() != 0).image;
        const LabelScheme& labels = bench_.session.labels();
        rows_ = measureRows(measures_, labels, isPet(image), mostLesionsListed);
        std::vector<Table::Row> rows;
        QStringList caveats;
        if (const std::vector<LabelValue>& outOfDate = bench_.session.draft().outOfDate; !outOfDate.empty())
            caveats << toQt(outOfDateWarning(outOfDate, labels));
        for (const MeasureRow& row : rows_) {
            Table::Row& cells = rows.emplace_back();
            for (const QString& cell : row.cells) cells.push_back({cell, row.isLesion ? theme::muted : theme::text});
            if (const std::string caveat = caveatOf(*row.measures); !caveat.empty() && !row.isLesion)
                caveats << row.cells.front() + ": " + toQt(caveat);
        }
        table_->setHeaderLabels(measureHeadings(isPet(image)));
        constexpr int most = 4;  // More would push the table out of the dialog.
        if (const auto more = caveats.size() - most; more > 1)
            caveats = caveats.first(most) << QString("And likewise for %1 more labels.").arg(more);
        caveats_->setText(caveats.join('\n'));
        caveats_->setHidden(caveats.isEmpty());
        table_->setRows(rows);
        if (pause_.isActive()) return;
        const QString unit = image.shownUnits().empty() ? "" : "In " + toQt(image.shownUnits()) + ". ";
        note_->setText(rows.empty() ? "Nothing is drawn in this case." : unit + "Click a row to go there.");
    }

    void goTo(int row) {
        const LabelMeasures& measured = *rows_.at(row).measures;
        bench_.lesionAxes.set(axesOf(measured, bench_.session.shown()->image().grid));
        bench_.crosshair.set(middleOf(measured));
    }

    Workbench& bench_;
    Table* table_ = new Table("measureTable", "Measurements", columns());
    QLabel* note_ = makeLabel({}, "muted", "measureNote");
    QLabel* caveats_ = makeWrappedLabel({}, "", "measureCaveats");
    std::vector<LabelMeasures> measures_;
    std::vector<MeasureRow> rows_;
    Setting<int> onFused_;
    QTimer pause_;
};

}  // namespace

void addMeasurements(Workbench& bench, QWidget* parent) { new Measurements(bench, parent); }

}  // namespace limn::ui
