#include <QLineF>
#include <QPainter>
#include <utility>

#include "ui/drawing/SceneWidget.h"
#include "ui/theme/Theme.h"
#include "ui/tools/ToolParts.h"

namespace limn::ui {
namespace {

constexpr double reach = 5;  ///< In pixels.

/// A lasso if it is one drag, and a polygon if its corners are clicked. A polygon may have dragged stretches.
class DrawTool : public Tool {
public:
    explicit DrawTool(Workbench& bench) : Tool(bench, "Drag a lasso, or click corners and press Enter · right erases") {
        bench.on(Action::DropCorner, [this] {
            if (bench_.tool() == Action::Draw && !shape_.corners.empty()) shape_.corners.pop_back();
            marksChanged();
        });
        bench.on(Action::RepeatOutline, [this] { repeat(); });
        bench.session.caseOpened.connect([this] { last_ = {}; });
    }

    [[nodiscard]] QWidget* makeOptions() override { return makeOptionalRange(bench_); }
    [[nodiscard]] bool usesRange() const override { return bench_.onlyInRange(); }
    [[nodiscard]] bool followsPointer() const override { return waitsToBeApplied(); }
    [[nodiscard]] bool waitsToBeApplied() const override { return !shape_.corners.empty(); }

    void press(const Pointer& pointer) override {
        const SliceFrame& frame = pointer.frame;
        if (frame.geometry.isOblique())
            return bench_.session.noticed(
                "Outlines are drawn on the scan's own slices. Straighten the planes, or use the brush or the AI "
                "lasso.");
        firstStretch_ = shape_.corners.empty();
        if (firstStretch_) {
            shape_ = {frame.plane, frame.slice, pointer.inverse, {}};
        } else if (!liesIn(frame)) {
            bench_.session.noticed("An outline is open on another slice. Enter fills it, and Esc drops it.");
            return;
        } else if (pointer.inverse != shape_.erase || isAt(shape_.corners.front(), pointer) ||
                   isAt(shape_.corners.back(), pointer)) {
            apply();
            return;
        }
        shape_.corners.push_back(frame.pointAt(pointer.at));
        pressed_ = true;
        dragged_ = false;
    }

    void drag(const Pointer& pointer) override {
        if (!pressed_ || (!dragged_ && isAt(shape_.corners.back(), pointer))) return;
        shape_.corners.push_back(pointer.frame.pointAt(pointer.at));
        dragged_ = true;
    }

    void release() override {
        if (std::exchange(pressed_, false) && firstStretch_ && shape_.corners.size() >= 3) apply();
    }

    void apply() override {
        if (shape_.corners.empty()) return;
        if (shape_.corners.size() < 3) {
            bench_.session.noticed("An outline needs three corners. Esc drops it.");
            return;
        }
        const Label* label = bench_.labelToEdit();
        if (label == nullptr) return;
        const render::SlicePlane geometry = bench_.geometryOf(shape_.plane);
        FillOutline fill{
            .label = label->name, .axis = geometry.fileAxis(), .erase = shape_.erase, .range = optionalRange(bench_)};
        for (const render::SlicePoint corner : shape_.corners)
            fill.outline.push_back(geometry.exactVoxel(corner, shape_.slice));
        if (sendEdit(bench_, std::move(fill), "That outline held nothing to change."))
            last_ = std::exchange(shape_, {});
    }

    bool drop() override {
        pressed_ = false;
        return !std::exchange(shape_, {}).corners.empty();
    }

    void paint(QPainter& painter, const SliceFrame& frame, std::optional<QPointF> hover) const override {
        if (shape_.corners.empty() || !liesIn(frame)) return;
        QPolygonF corners;
        for (const render::SlicePoint corner : shape_.corners) corners << frame.pixelOf(corner);
        if (hover && !pressed_) corners << *hover;
        const Label* label = findLabel(bench_.session.labels(), bench_.activeLabel());
        paintOutline(painter, corners, shape_.erase || label == nullptr ? theme::exclude : theme::colourOf(*label));
        painter.setPen(QPen(Qt::white, 1.2));
        painter.drawEllipse(corners.front(), reach - 1, reach - 1);
    }

private:
    struct Shape {
        render::Plane plane = render::Plane::Axial;
        int slice = 0;
        bool erase = false;
        std::vector<render::SlicePoint> corners{};
    };

    [[nodiscard]] bool liesIn(const SliceFrame& frame) const {
        return !frame.geometry.isOblique() && frame.plane == shape_.plane && frame.slice == shape_.slice;
    }
    [[nodiscard]] static bool isAt(render::SlicePoint corner, const Pointer& pointer) {
        return QLineF(pointer.frame.pixelOf(corner), pointer.at).length() <= reach;
    }

    /// On the slice that its plane now shows, where it waits to be applied.
    void repeat() {
        if (last_.corners.empty() || waitsToBeApplied()) return;
        shape_ = last_;
        shape_.slice = bench_.geometryOf(shape_.plane).sliceOf(bench_.crosshair());
        bench_.trigger(Action::Draw);
        marksChanged();
    }

    Shape shape_, last_;
    bool pressed_ = false, dragged_ = false, firstStretch_ = false;
};

}  // namespace

std::unique_ptr<Tool> makeDrawTool(Workbench& bench) { return std::make_unique<DrawTool>(bench); }

}  // namespace limn::ui
