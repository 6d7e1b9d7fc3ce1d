#include <QTimer>

#include "engine/core/measure/Measuring.h"
#include "ui/dialogs/Dialogs.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Table.h"

namespace limn::ui {
namespace {

std::vector<Table::Column> columns() {
    std::vector<Table::Column> all{{"Label"}, {"Volume, mL", 84, Qt::AlignRight}};
    for (const char* heading : {"Mean", "SD", "Min", "Median", "Max", "Lesions"})
        all.push_back({heading, 60, Qt::AlignRight});
    all.push_back({"Longest, mm", 92, Qt::AlignRight});
    return all;
}

class Measurements : public QDialog {
public:
    Measurements(Workbench& bench, QWidget* parent) : QDialog(parent), bench_(bench) {
        setObjectName("measurements");
        setWindowTitle("Measurements");
        resize(720, 280);
        QPushButton* csv = makeButton(bench, Action::ExportMeasures);
        QPushButton* close = makeButton("close", "Close", [this] { accept(); });
        for (QPushButton* button : {csv, close}) button->setAutoDefault(false);
        connect(table_, &QTreeWidget::clicked, [this](const QModelIndex& at) { showDiameter(at.row()); });
        note_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        layColumn(this, {{table_, 1}, caveats_, layRow(nullptr, {{note_, 1}, csv, close}, {}, 8)}, {12, 12, 12, 10}, 8);

        // Measuring holds the engine up, so it waits for a pause in the edits.
        pause_.setSingleShot(true);
        pause_.setInterval(500);
        pause_.callOnTimeout([this] { measure(); });
        Session& session = bench.session;
        session.caseOpened.connect([this] { list({}); });
        follow([this] { outdate(); }, session.caseOpened, session.maskChanged, session.labelsChanged,
               bench.display.channel.changed);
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
        if (isVisible() && !bench_.session.send(Measure{bench_.display.channel()})) outdate();
    }

    void list(std::vector<LabelMeasures> measures) {
        measures_ = std::move(measures);
        std::vector<Table::Row> rows;
        QStringList caveats;
        for (const LabelMeasures& measured : measures_) {
            const Label* label = findLabel(bench_.session.labels(), measured.label);
            Table::Row& row = rows.emplace_back();
            row.push_back({label != nullptr ? toQt(label->name) : QString()});
            for (const double figure :
                 {measured.volumeMl, measured.mean, measured.deviation, measured.min, measured.median, measured.max})
                row.push_back({std::isnan(figure) ? "–" : shortNumber(figure)});
            row.push_back({QString::number(measured.lesions)});
            const double longest = measured.longestDiameterMm;
            row.push_back({std::isnan(longest) ? "–" : QString::number(longest, 'f', 1)});
            if (const std::string caveat = caveatOf(measured); !caveat.empty())
                caveats << row.front().text + ": " + toQt(caveat);
        }
        constexpr int most = 4;  // More would push the table out of the dialog.
        if (const auto more = caveats.size() - most; more > 1)
            caveats = caveats.first(most) << QString("And likewise for %1 more labels.").arg(more);
        caveats_->setText(caveats.join('\n'));
        caveats_->setHidden(caveats.isEmpty());
        table_->setRows(rows);
        if (pause_.isActive()) return;
        const QString unit = bench_.session.shown()->image().looksLikeCt() ? "In HU. " : "";
        note_->setText(rows.empty() ? "Nothing is drawn in this case."
                                    : unit + "Click a row to see its longest axial diameter.");
    }

    void showDiameter(int row) {
        const LabelMeasures& measured = measures_.at(row);
        const render::SlicePlane axial = bench_.geometryOf(render::Plane::Axial);
        const auto [from, to] = measured.diameterEnds;
        const Ruler diameter{render::Plane::Axial, axial.sliceOf(from), {axial.centreOf(from), axial.centreOf(to)}};
        std::vector<Ruler> rulers = bench_.rulers();
        std::erase(rulers, diameter);
        rulers.push_back(diameter);
        bench_.rulers.set(std::move(rulers));
        bench_.crosshair.set({(from.i + to.i) / 2, (from.j + to.j) / 2, (from.k + to.k) / 2});
    }

    Workbench& bench_;
    Table* table_ = new Table("measureTable", columns());
    QLabel* note_ = makeLabel({}, "muted", "measureNote");
    QLabel* caveats_ = makeWrappedLabel({}, "", "measureCaveats");
    std::vector<LabelMeasures> measures_;
    QTimer pause_;
};

}  // namespace

void addMeasurements(Workbench& bench, QWidget* parent) { new Measurements(bench, parent); }

}  // namespace limn::ui
