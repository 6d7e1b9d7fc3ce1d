#include <QDialog>

#include "ui/dialogs/Dialogs.h"
#include "ui/patient/PatientWindows.h"
#include "ui/theme/Text.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Table.h"

namespace limn::ui {
namespace {

/// The open case's patient's series, to show one of them with it.
class SeriesList : public QDialog {
public:
    SeriesList(Workbench& bench, QWidget* parent) : QDialog(parent), bench_(bench) {
        setObjectName("patientSeries");
        setWindowTitle("This patient's series");
        resize(560, 360);
        Session& session = bench.session;
        QPushButton* carry =
            makeButton("carry", "Carry its outlines over", [&session] { session.send(CarryOutlines{}); });
        carry->setToolTip(
            "Puts the outlines of the series that is shown into this case, as one step that can be undone");
        choices_ =
            makeRow({makeButton("fuseSeries", "Fuse", [this] { showWith(Layout::Four); }),
                     makeButton("besideSeries", "Side by side", [this] { showWith(Layout::SideBySide); }),
                     makeButton("openSeries", "Open", [this] { bench_.session.send(OpenCase{chosen_}); }), spareRoom});
        layColumn(
            this,
            {{table_, 1},
             choices_,
             makeDivider(Qt::Horizontal),
             makeRegistrationControls(bench),
             makeDivider(Qt::Horizontal),
             makeRow({carry,
                      makeButton("exportChannels", "As channels…", [&bench] { bench.trigger(Action::ExportChannels); }),
                      spareRoom, makeButton(bench, Action::ShowFollowUp)})},
            {12, 12, 12, 10}, 8);
        for (QPushButton* button : findChildren<QPushButton*>()) button->setAutoDefault(false);

        connect(table_, &QTreeWidget::clicked, [this](const QModelIndex& at) {
            chosen_ = series_.at(at.row()).caseId;
            list();
        });
        session.seriesListed.connect([this](const SeriesListed& listed) {
            series_ = listed.series;
            list();
        });
        session.caseOpened.connect([this] {
            isCurrent_ = false;
            series_.clear();
            list();
        });
        follow([this] { refresh(); }, session.progressed);
        follow(
            [this, carry] {
                list();
                carry->setEnabled(std::ranges::any_of(series_, std::bind_front(&SeriesList::isFused, this)));
            },
            bench.display.fusion.changed, session.seriesListed);
        bench.on(Action::ShowSeries, [this] {
            showBeside(*this);
            isCurrent_ = false;
            refresh();
        });
    }

private:
    void refresh() {
        if (isVisible() && bench_.session.acceptsEdits() && !std::exchange(isCurrent_, true))
            bench_.session.send(ListSeries{});
    }

    [[nodiscard]] bool isFused(const PatientSeries& series) const {
        const std::optional<Fusion>& fusion = bench_.display.fusion();
        return fusion && fusion->file == series.image;
    }

    void showWith(Layout layout) {
        bench_.session.send(LoadFusion{{}, chosen_}, [this, layout](bool succeeded) {
            if (succeeded) bench_.display.arrange({layout, View::Axial});
        });
    }

    void list() {
        const auto isOther = [this](const PatientSeries& one) { return one.caseId != bench_.session.caseId(); };
        const auto isChosen = [&](const PatientSeries& one) { return isOther(one) && one.caseId == chosen_; };
        if (const auto first = std::ranges::find_if(series_, isOther);
            first != series_.end() && std::ranges::none_of(series_, isChosen))
            chosen_ = first->caseId;
        std::vector<Table::Row> rows;
        for (const PatientSeries& one : series_) {
            const QColor colour = isChosen(one) ? theme::accent : (isOther(one) ? theme::text : theme::muted);
            const char* state =
                !isOther(one) ? "open" : (isFused(one) ? "shown" : (one.sharesFrame ? "same frame" : ""));
            rows.push_back({{isChosen(one) ? "▸" : "", colour},
                            {toQt(one.date), colour},
                            {one.modality == "PT" ? "PET" : toQt(one.modality), colour},
                            {toQt(one.description.empty() ? one.caseId : one.description), colour},
                            {state, theme::muted}});
        }
        table_->setRows(rows);
        choices_->setEnabled(std::ranges::any_of(series_, isChosen));
    }

    Workbench& bench_;
    std::vector<PatientSeries> series_;
    std::string chosen_;
    bool isCurrent_ = false;
    Table* table_ = new Table("seriesTable", "Series",
                              {{"", 24}, {"Date", 96}, {"Modality", 76}, {"Series"}, {"", 96, Qt::AlignRight}});
    QWidget* choices_ = nullptr;
};

}  // namespace

void addSeriesList(Workbench& bench, QWidget* parent) { new SeriesList(bench, parent); }

}  // namespace limn::ui
