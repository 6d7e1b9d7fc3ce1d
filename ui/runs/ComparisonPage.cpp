#include "ui/runs/ComparisonPage.h"

#include <QComboBox>
#include <QMouseEvent>
#include <QPainter>
#include <QSlider>
#include <algorithm>
#include <cmath>

#include "ui/drawing/Annotations.h"
#include "ui/drawing/SceneWidget.h"
#include "ui/runs/Parts.h"
#include "ui/theme/Theme.h"

namespace limn::ui {
namespace {

QString describeScores(const Comparison& comparison) {
    constexpr std::size_t mostShown = 6;
    std::multimap<double, const Label*> lowestFirst;
    for (std::size_t index = 0; index < comparison.labels.size(); ++index)
        if (const auto dice = comparison.dice[index]) lowestFirst.emplace(*dice, &comparison.labels[index]);
    QStringList parts{"Dice"};
    for (const auto& [dice, label] : lowestFirst) {
        if (static_cast<std::size_t>(parts.size()) > mostShown) break;
        parts << QString("<span style='color:%1'>■</span> %2 %3")
                     .arg(theme::colourOf(*label).name(), toQt(label->name).toHtmlEscaped(),
                          QString::number(dice, 'f', 3));
    }
    if (lowestFirst.size() > mostShown) parts << QString("and %1 no lower").arg(lowestFirst.size() - mostShown);
    return parts.join("&nbsp;&nbsp;&nbsp; ");
}

/// A slice with the proposal, or with the truth. The wheel scrolls, or zooms with Ctrl, and a drag pans.
class ComparisonView : public SceneWidget {
public:
    ComparisonView(ComparisonFrame& frame, bool showsTruth)
        : SceneWidget(nullptr), frame_(frame), showsTruth_(showsTruth) {
        setObjectName(showsTruth ? "truth" : "proposal");
        frame.changed.connect([this] { invalidateScene(); });
    }

protected:
    void drawScene(QImage& scene) override {
        scene.fill(Qt::black);
        if (!frame_.comparison) return;
        const render::ShownCase& shown = *(showsTruth_ ? frame_.comparison->truth : frame_.comparison->proposal);
        const render::SlicePlane geometry = frame_.geometry();
        frame_.camera.resize({static_cast<double>(width()), static_cast<double>(height())});
        scene_.setImage(shown.image(), 0, geometry, frame_.slice);
        scene_.setLabels(shown.layers(), frame_.palette, geometry, frame_.slice);
        scene_.draw(geometry, frame_.camera, {frame_.comparison->contrast, 0.25, 1}, scene.width(), scene.height(),
                    pixelsOf(scene));
    }

    void paintMarks(QPainter& painter) override {
        if (!frame_.comparison) return;
        const QRectF within = QRectF(rect()).adjusted(10, 6, -10, -6);
        painter.setFont(theme::font(13, true));
        paintCaption(painter, within, Qt::AlignTop | Qt::AlignLeft, showsTruth_ ? "Truth" : "Proposal", theme::text);
        painter.setFont(theme::font(12));
        paintLetters(painter, frame_.geometry(), within, theme::muted);
    }

    void wheelEvent(QWheelEvent* event) override {
        const int turn = event->angleDelta().y();
        if (event->modifiers() == Qt::ControlModifier) {
            const QPointF at = event->position();
            frame_.camera.zoom(std::pow(1.2, static_cast<double>(turn) / wheelNotch), {at.x(), at.y()});
        } else {
            wheel_ += turn;
        }
        frame_.showSlice(frame_.slice + std::exchange(wheel_, wheel_ % wheelNotch) / wheelNotch);
    }

    void mousePressEvent(QMouseEvent* event) override { held_ = event->position(); }

    void mouseMoveEvent(QMouseEvent* event) override {
        if (event->buttons() == Qt::NoButton) return;
        const QPointF by = event->position() - std::exchange(held_, event->position());
        frame_.camera.pan({by.x(), by.y()});
        frame_.changed();
    }

private:
    ComparisonFrame& frame_;
    bool showsTruth_;
    render::SliceScene scene_;
    QPointF held_;
    int wheel_ = 0;  ///< What is left of a notch.
};

}  // namespace

void ComparisonFrame::showPlane(render::Plane chosen) {
    plane = chosen;
    if (!comparison) return;
    camera.fit(geometry().sizeMm());
    showSlice(comparison->worstSlices.at(static_cast<std::size_t>(plane)));
}

void ComparisonFrame::showSlice(int chosen) {
    if (!comparison) return;
    slice = std::clamp(chosen, 0, geometry().slices() - 1);
    changed();
}

ComparisonPage::ComparisonPage(WindowOptions options, const QString& leave)
    : options_(std::move(options)),
      title_(makeLine("title", "comparedCase")),
      status_(makeParagraph("muted", "comparisonStatus")),
      scores_(makeParagraph("", "comparisonScores")) {
    scores_->setTextFormat(Qt::RichText);
    status_->setAlignment(Qt::AlignCenter);
    QWidget* views = makeRow({{new ComparisonView(frame_, false), 1}, {new ComparisonView(frame_, true), 1}}, 4);
    QWidget* controls = makeSliceControls();

    QWidget* heading = makeRow({{title_, 1}, makePushButton(leave, "back", [this] { left(); })});
    layColumn(this, {heading, scores_, {status_, 1}, {views, 1}, controls}, pageMargins, 8);
    follow(
        [this, views, controls] {
            for (QWidget* part : std::initializer_list<QWidget*>{scores_, views, controls})
                part->setVisible(frame_.comparison.has_value());
            status_->setVisible(!frame_.comparison);
        },
        frame_.changed);
}

ComparisonPage::~ComparisonPage() { opening_.request_stop(); }

QWidget* ComparisonPage::makeSliceControls() {
    auto* planes = new QComboBox;
    planes->setObjectName("plane");
    planes->setAccessibleName("Plane");
    planes->addItems({"Sagittal", "Coronal", "Axial"});
    planes->setCurrentIndex(static_cast<int>(frame_.plane));
    connect(planes, &QComboBox::activated, [this](int index) { frame_.showPlane(static_cast<render::Plane>(index)); });
    auto* slider = new QSlider(Qt::Horizontal);
    slider->setObjectName("slice");
    slider->setAccessibleName("Slice");
    connect(slider, &QSlider::valueChanged, [this](int slice) { frame_.showSlice(slice); });
    QLabel* number = makeLabel({}, "muted");
    number->setFixedWidth(110);
    frame_.changed.connect([this, slider, number] {
        if (!frame_.comparison) return;
        const QSignalBlocker quiet(slider);
        slider->setMaximum(frame_.geometry().slices() - 1);
        slider->setValue(frame_.slice);
        number->setText(QString("Slice %1 of %2").arg(frame_.slice + 1).arg(slider->maximum() + 1));
    });
    QPushButton* worst = makePushButton("Where they differ most", nullptr, [this] { frame_.showPlane(frame_.plane); });
    return makeRow({{slider, 1}, number, planes, worst});
}

void ComparisonPage::open(const ComparedCase& compared) {
    clear();
    title_->setText(toQt(compared.id));
    status_->setText(compared.prediction.empty()
                         ? QString("Segmenting it with %1…").arg(toQt(compared.model.filename().string()))
                         : QString("Opening it…"));
    const std::stop_token stop = opening_.get_token();
    tasks_.run(
        [this, compared, stop]() -> TaskQueue::Result {
            if (stop.stop_requested()) return {};
            return [this, stop, comparison = compare(options_, compared, stop)] {
                if (!stop.stop_requested()) adopt(comparison);
            };
        },
        [this, stop](const QString& message) {
            if (!stop.stop_requested()) status_->setText(message);
        });
}

void ComparisonPage::clear() {
    std::exchange(opening_, {}).request_stop();
    frame_.comparison.reset();
    frame_.changed();
}

void ComparisonPage::adopt(const Comparison& comparison) {
    frame_.comparison = comparison;
    frame_.palette = {};
    for (const Label& label : comparison.labels) frame_.palette.show(label.value, label.colour);
    scores_->setText(describeScores(comparison));
    frame_.showPlane(frame_.plane);
}

}  // namespace limn::ui
