#include <QPainter>
#include <cmath>
#include <deque>
#include <utility>

#include "ui/theme/Theme.h"
#include "ui/tools/ToolParts.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

/// Sends a stroke in parts, each as soon as the engine is done with the last, and sketches what is still on its way.
class BrushTool : public Tool {
public:
    BrushTool(Workbench& bench, bool erases)
        : Tool(bench, erases ? "Erases the active label" : "Left paints · right erases"), erases_(erases) {}

    [[nodiscard]] bool followsPointer() const override { return true; }
    [[nodiscard]] bool usesRange() const override { return bench_.onlyInRange(); }

    [[nodiscard]] QWidget* makeOptions() override {
        constexpr double least = Workbench::smallestBrushMm, most = Workbench::largestBrushMm;
        Setting<double>& diameter = bench_.brushDiameterMm;
        auto* slider = new ShareSlider(
            "", "Diameter", [&diameter](double share) { diameter.set(least * std::pow(most / least, share)); });
        slider->setFixedWidth(72);
        follow([slider, &diameter] { slider->showShare(std::log(diameter() / least) / std::log(most / least)); },
               diameter.changed);
        return makeRow(
            {makeNumber("diameter", "Brush size", diameter, least, most, "mm"), slider,
             makeSwitch("sphere", bench_.sphereBrush, "Sphere", "sphere", "Reach into the neighbouring slices"),
             makeOptionalRange(bench_)});
    }

    void press(const Pointer& pointer) override {
        const Label* label = bench_.labelToEdit();
        if (label == nullptr) return;
        next_ = {.label = label->name,
                 .path = {},
                 .radiusMm = radiusMm(),
                 .erase = erases_ || pointer.inverse,
                 .range = optionalRange(bench_)};
        const std::vector<LabelValue> under = bench_.labelsShownAt(pointer.frame.voxelAt(pointer.at));
        if (next_.erase && !under.empty() && std::ranges::count(under, label->value) == 0)
            bench_.session.noticed("Only the active label, \"" + label->name + "\", is erased.");
        // An oblique disc would leave stripes in the scan's own slices.
        if (!bench_.sphereBrush() && !pointer.frame.geometry.isOblique())
            next_.discAxis = pointer.frame.geometry.fileAxis();
        ++stroke_;
        painting_ = true;
        begun_ = false;
        drag(pointer);
    }

    void drag(const Pointer& pointer) override {
        if (!painting_) return;
        if (!pointer.frame.onImage(pointer.at)) {
            sendPart();
            next_.path.clear();  // Leaving the image lifts the brush.
            return;
        }
        const VoxelIndex voxel = pointer.frame.voxelAt(pointer.at);
        if (!next_.path.empty() && next_.path.back() == voxel) return;
        next_.path.push_back(voxel);
        unsent_ = true;
        if (sent_.empty()) sendPart();
    }

    void release() override {
        sendPart();
        painting_ = false;
    }

    /// What was painted stays: undo takes it back.
    bool drop() override {
        const bool wasPainting = painting_;
        release();
        return wasPainting;
    }

    void paint(QPainter& painter, const SliceFrame& frame, std::optional<QPointF> hover) const override {
        for (const Paint& part : sent_) sketch(painter, frame, part);
        if (unsent_) sketch(painter, frame, next_);
        if (!hover) return;
        const double radius = radiusMm() * frame.camera.pixelsPerMm();
        const QPointF centre = frame.onImage(*hover) ? frame.centreOf(frame.voxelAt(*hover)) : *hover;
        painter.setBrush(Qt::NoBrush);
        for (const QPen& pen : {QPen(QColor(0, 0, 0, 150), 3), QPen(Qt::white, 1.2)}) {
            painter.setPen(pen);
            painter.drawEllipse(centre, radius, radius);
        }
    }

private:
    [[nodiscard]] double radiusMm() const { return bench_.brushDiameterMm() / 2; }

    void sendPart() {
        if (!std::exchange(unsent_, false)) return;
        if (bench_.session.send(Stroke{next_, std::exchange(begun_, true)},
                                [this, stroke = stroke_](bool succeeded) { partDone(stroke, succeeded); }))
            sent_.push_back(next_);
        next_.path = {next_.path.back()};
    }

    void partDone(int stroke, bool succeeded) {
        sent_.pop_front();
        if (!succeeded && stroke == stroke_) painting_ = unsent_ = false;
        if (sent_.empty()) sendPart();
        marksChanged();
    }

    void sketch(QPainter& painter, const SliceFrame& frame, const Paint& part) const {
        const Label* label = findLabel(bench_.session.labels(), part.label);
        if (label == nullptr || !frame.shows(part.path.front()) || !frame.shows(part.path.back())) return;
        if (part.discAxis && part.discAxis != frame.geometry.fileAxis()) return;
        QColor colour = part.erase ? QColor(Qt::black) : theme::colourOf(*label);
        colour.setAlpha(80);
        QPolygonF path;
        for (const VoxelIndex voxel : part.path) path << frame.centreOf(voxel);
        path << path.back() + QPointF(0.01, 0);  // A single dab needs a length to be drawn.
        const double width = 2 * part.radiusMm * frame.camera.pixelsPerMm();
        painter.setPen(QPen(colour, width, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        painter.drawPolyline(path);
    }

    bool erases_;
    Paint next_;  ///< Its path starts where the last part ended.
    std::deque<Paint> sent_;
    int stroke_ = 0;
    bool painting_ = false, unsent_ = false;
    bool begun_ = false;  ///< Whether a part of this stroke has been sent.
};

}  // namespace

std::unique_ptr<Tool> makeBrushTool(Workbench& bench, bool erases) {
    return std::make_unique<BrushTool>(bench, erases);
}

}  // namespace limn::ui
