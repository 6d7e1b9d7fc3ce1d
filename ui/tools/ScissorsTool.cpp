#include <utility>

#include "ui/drawing/SceneWidget.h"
#include "ui/theme/Theme.h"
#include "ui/tools/ToolParts.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

/// Cuts through every depth behind an outline, which is drawn in 3D or on a slice.
class ScissorsTool : public Tool {
public:
    explicit ScissorsTool(Workbench& bench)
        : Tool(bench, "Draw around it in 3D or on a slice · right turns the 3D view") {}

    [[nodiscard]] bool editsActiveLabel() const override { return allLabels_() == 0; }
    [[nodiscard]] QWidget* makeOptions() override {
        return makeRow(
            {makeChoice("side", "Side to erase", outside_, {"Erase inside", "Erase outside"}),
             makeChoice("cutLabels", "Labels to cut", allLabels_, {"The active label", "All visible labels"})});
    }

    void press(const Pointer& pointer) override {
        frame_ = pointer.frame;
        corners_ = {pointer.at};
    }
    void drag(const Pointer& pointer) override { corners_ << pointer.at; }
    void release() override {
        if (frame_) outline(frame_->projection(), corners_);
        drop();
    }
    bool drop() override { return std::exchange(frame_, std::nullopt).has_value(); }

    [[nodiscard]] bool takesOutlines() const override { return true; }
    void outline(const Projection& projection, const QPolygonF& corners) override {
        // A slip of the mouse must not erase everything outside it.
        if (std::min(corners.boundingRect().width(), corners.boundingRect().height()) < 6) {
            bench_.session.noticed("Hold the button down and draw around what you want to cut.");
            return;
        }
        const Label* label = editsActiveLabel() ? bench_.labelToEdit() : nullptr;
        if (label == nullptr && editsActiveLabel()) return;
        Scissors cut{.label = label == nullptr ? "" : label->name, .projection = projection, .inside = outside_() == 0};
        for (const QPointF corner : corners) cut.outline.push_back({corner.x(), corner.y()});
        sendEdit(bench_, std::move(cut),
                 editsActiveLabel() ? "The active label had nothing to cut there." : "There was nothing to cut there.");
    }

    void paint(QPainter& painter, const SliceFrame& frame, std::optional<QPointF> /*hover*/) const override {
        if (frame_ && frame_->plane == frame.plane) paintOutline(painter, corners_, theme::warning);
    }

private:
    Setting<int> outside_, allLabels_;
    std::optional<SliceFrame> frame_;  ///< Where an outline is being drawn.
    QPolygonF corners_;
};

}  // namespace

std::unique_ptr<Tool> makeScissorsTool(Workbench& bench) { return std::make_unique<ScissorsTool>(bench); }

}  // namespace limn::ui
