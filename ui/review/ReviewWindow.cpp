#include <QDialog>
#include <QHideEvent>
#include <QLineEdit>
#include <QScrollArea>
#include <QTabWidget>

#include "ui/report/KeyPicture.h"
#include "ui/review/ReviewWindows.h"
#include "ui/theme/Text.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

constexpr int pictureSide = 300;

/// The readers' labels side by side at the crosshair, where they differ, and the decision.
class ReviewWindow : public QDialog {
public:
    ReviewWindow(Workbench& bench, QWidget* parent) : QDialog(parent), bench_(bench) {
        setObjectName("reviewWindow");
        setWindowTitle("Review");
        resize(960, 680);
        layOutParts();
        Session& session = bench.session;
        connect(places_, &QTreeWidget::clicked, [this](const QModelIndex& at) { goTo(at.row()); });
        connect(pages_, &QTabWidget::currentChanged, [&session](int page) {
            if (page == 1) session.send(MeasureAgreement{});
        });
        session.agreementMeasured.connect(
            [this](const AgreementMeasured& measured) { showAgreement(*ofStudy_, measured.pairs, true); });
        session.reviewed.connect([this](const Reviewed& reviewed) { adopt(reviewed); });
        session.caseOpened.connect([this] { hide(); });
        follow([this] { drawPictures(); }, bench.crosshair.changed, bench.display.contrast.changed, plane_.changed);
        bench.on(Action::ShowReview, [this, &session] {
            if (session.summary() != nullptr && session.summary()->standing.readings > 0) {
                session.send(Review{});
                return;
            }
            adopt({});
            session.send(MeasureAgreement{});
        });
    }

protected:
    // Each reading is a whole label map.
    void hideEvent(QHideEvent* event) override {
        if (!event->spontaneous()) reviewed_ = {};
    }

private:
    void layOutParts() {
        comment_->setObjectName("sendBackComment");
        comment_->setAccessibleName("What is to be changed");
        comment_->setPlaceholderText("What is to be changed");
        readers_->setFrameShape(QFrame::NoFrame);
        readers_->setWidgetResizable(true);
        readers_->setFixedHeight(pictureSide + 60);
        using enum TakeReading::Merge;
        const auto step = [this](int by) { return [this, by] { goTo(current_ + by); }; };
        merges_ = makeRow(
            {makeButton("mergeMajority", "Agree on the majority", [this] { decide(Agree{TakeReading{Majority}}); }),
             makeButton("mergeStaple", "Agree on STAPLE", [this] { decide(Agree{TakeReading{Staple}}); })});
        QWidget* page =
            makeColumn({readers_,
                        layRow(nullptr,
                               {makeButton("previousDifference", "Previous", step(-1)),
                                makeButton("nextDifference", "Next difference", step(1)),
                                makeChoice("reviewPlane", "Plane", plane_, {"Sagittal", "Coronal", "Axial"}),
                                {note_, 1}},
                               {}, 8),
                        {layRow(nullptr, {{places_, 2}, {ofCase_, 3}}, {}, 10), 1},
                        layRow(nullptr,
                               {{comment_, 1},
                                to_,
                                makeButton("sendBack", "Send back", [this] { sendBack(); }),
                                makeDivider(Qt::Vertical),
                                merges_,
                                makeButton("agreeOwn", "Agree on my draft", [this] { decide(Agree{}); })},
                               {}, 6)},
                       {0, 8, 0, 0}, 8);
        pages_->addTab(page, "This case");
        pages_->addTab(ofStudy_, "The study");
        layColumn(this, {pages_}, {12, 8, 12, 10});
    }

    void adopt(const Reviewed& reviewed) {
        reviewed_ = reviewed;
        pictures_.clear();
        to_->clear();
        to_->addItem("To all");
        auto* row = new QWidget;
        QBoxLayout* columns = layRow(row, {}, {}, 8);
        for (const Reviewed::Shown& reading : reviewed.readings) {
            const std::string& reader = reading.event.reader;
            to_->addItem(toQt("To " + reader));
            pictures_.push_back(makeLabel({}, "", "reading"));
            pictures_.back()->setFixedSize(pictureSide, pictureSide);
            QPushButton* take =
                makeButton("takeReading", "Edit", [this, reader] { bench_.session.send(TakeReading{reader}); });
            take->setToolTip("Puts this label in place of your draft, to be changed before you agree on it");
            columns->addWidget(makeColumn(
                {pictures_.back(),
                 makeRow(
                     {{makeLabel(toQt(reader)), 1},
                      take,
                      makeButton("acceptReading", "Accept", [this, reader] { decide(Agree{TakeReading{reader}}); })}),
                 spareRoom},
                {}, 6));
        }
        columns->addStretch();
        readers_->setWidget(row);
        for (QPushButton* button : findChildren<QPushButton*>()) button->setAutoDefault(false);
        merges_->setEnabled(reviewed.readings.size() > 1);
        showAgreement(*ofCase_, reviewed.pairs, false);
        pages_->setTabEnabled(0, !reviewed.readings.empty());
        pages_->setCurrentIndex(reviewed.readings.empty() ? 1 : 0);
        show();
        raise();
        goTo(0);
        drawPictures();
    }

    void goTo(int row) {
        const std::vector<Disagreement>& all = reviewed_.disagreements;
        const auto count = static_cast<int>(all.size());
        current_ = count == 0 ? 0 : (row + count) % count;
        std::vector<Table::Row> rows;
        for (const Disagreement& place : all) {
            const QColor colour = std::ssize(rows) == current_ ? theme::accent : theme::text;
            QStringList readers;
            for (const std::string& reader : place.drawnBy) readers << toQt(reader);
            rows.push_back(
                {{toQt(place.label), colour}, {readers.join(", "), colour}, {shortNumber(place.volumeMl), colour}});
        }
        places_->setRows(rows);
        places_->scrollToItem(places_->topLevelItem(current_));
        note_->setText(
            count > 0
                ? QString("Difference %1 of %2. The pictures follow the crosshair.").arg(current_ + 1).arg(count)
                : (reviewed_.readings.size() > 1 ? "The readers agree in every voxel." : "There is one reading."));
        if (count > 0) bench_.crosshair.set(all[current_].voxel);
    }

    void drawPictures() {
        const auto shown = bench_.session.shown();
        if (!isVisible() || !shown) return;
        const render::Contrast contrast = bench_.display.contrast();
        const std::optional<FusedImage> unfused;
        const Markups unmarked;
        for (std::size_t n = 0; n < reviewed_.readings.size(); ++n) {
            const auto& [event, labels, mask] = reviewed_.readings[n];
            if (!mask->grid().matches(shown->image().grid)) return;
            const KeyImage key{.plane = plane_(),
                               .through = bench_.crosshair(),
                               .fieldMm = fieldMm(),
                               .channel = bench_.display.channel(),
                               .window = {{contrast.black(), contrast.white()}}};
            QImage picture = pictureOf(
                key, {{}, {}, {shown, &shown->image()}, shown->image().file, unfused, *mask, labels, unmarked});
            picture = picture.scaled(QSize(pictureSide, pictureSide) * devicePixelRatio(), Qt::KeepAspectRatio,
                                     Qt::SmoothTransformation);
            picture.setDevicePixelRatio(devicePixelRatio());
            pictures_[n]->setPixmap(QPixmap::fromImage(picture));
        }
    }

    /// Wide enough for any reader's outline of the label in question.
    [[nodiscard]] double fieldMm() const {
        if (reviewed_.disagreements.empty()) return 0;
        double widest = 80;
        for (const auto& [event, labels, mask] : reviewed_.readings)
            if (const Label* label = findLabel(labels, reviewed_.disagreements[current_].label))
                for (int axis = 0; axis < 3; ++axis)
                    widest = std::max(
                        widest, 2 * mask->extents().box(label->value).extent(axis) * mask->grid().spacingMm[axis]);
        return widest;
    }

    void sendBack() {
        const int reader = to_->currentIndex();
        decide(
            SendBack{comment_->text().toStdString(), reader > 0 ? reviewed_.readings.at(reader - 1).event.reader : ""});
    }

    void decide(const Command& decision) {
        const bool agrees = std::holds_alternative<Agree>(decision);
        bench_.session.send(decision, [this, agrees](bool succeeded) {
            if (!succeeded) return;
            comment_->clear();
            hide();
            bench_.session.noticed(agrees ? "The agreed label is final." : "The case is sent back.");
        });
    }

    Workbench& bench_;
    Reviewed reviewed_;
    int current_ = 0;
    Setting<int> plane_{2};
    std::vector<QLabel*> pictures_;
    QTabWidget* pages_ = new QTabWidget;
    QScrollArea* readers_ = new QScrollArea;
    Table* places_ =
        new Table("differences", "Differences", {{"Label"}, {"Drawn only by", 140}, {"mL", 64, Qt::AlignRight}});
    Table *ofCase_ = makeAgreementTable("caseAgreement"), *ofStudy_ = makeAgreementTable("studyAgreement");
    QLabel* note_ = makeLabel({}, "muted", "reviewNote");
    QLineEdit* comment_ = new QLineEdit;
    QComboBox* to_ = makeChoice("sendBackTo", "Send back to");
    QWidget* merges_ = nullptr;
};

}  // namespace

void addReview(Workbench& bench, QWidget* parent) { new ReviewWindow(bench, parent); }

}  // namespace limn::ui
