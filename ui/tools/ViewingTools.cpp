#include <algorithm>
#include <cmath>

#include "ui/tools/Tool.h"

namespace limn::ui {
namespace {

class NavigateTool : public Tool {
public:
    explicit NavigateTool(Workbench& bench) : Tool(bench, "Left moves the crosshair · right zooms · middle pans") {}

    [[nodiscard]] bool edits() const override { return false; }

    void press(const Pointer& pointer) override { drag(pointer); }
    void drag(const Pointer& pointer) override { bench_.crosshair.set(pointer.frame.voxelAt(pointer.at)); }
};

/// The views themselves move their cameras while it is chosen.
class PanAndZoomTool : public Tool {
public:
    explicit PanAndZoomTool(Workbench& bench) : Tool(bench, "Left pans · right zooms") {}

    [[nodiscard]] bool edits() const override { return false; }
    void press(const Pointer& /*pointer*/) override {}
};

class ContrastTool : public Tool {
public:
    explicit ContrastTool(Workbench& bench) : Tool(bench, "Drag sideways for width, up and down for level") {}

    [[nodiscard]] bool edits() const override { return false; }

    void press(const Pointer& pointer) override {
        from_ = pointer.at;
        start_ = bench_.display.contrast();
    }
    // Steps are shares of the width, so the tool feels the same whatever the scan's units.
    void drag(const Pointer& pointer) override {
        constexpr double pixelsPerWidth = 250;
        const QPointF moved = (pointer.at - from_) / pixelsPerWidth;
        const Image& image = bench_.session.shown()->image();
        const double range = image.max > image.min ? double{image.max} - image.min : 1;
        bench_.display.setByHand({std::clamp(start_.width * std::exp(moved.x()), range * 1e-6, range * 1e2),
                                  start_.level + start_.width * moved.y()});
    }

private:
    QPointF from_;
    render::Contrast start_;
};

}  // namespace

std::unique_ptr<Tool> makeNavigateTool(Workbench& bench) { return std::make_unique<NavigateTool>(bench); }
std::unique_ptr<Tool> makePanAndZoomTool(Workbench& bench) { return std::make_unique<PanAndZoomTool>(bench); }
std::unique_ptr<Tool> makeContrastTool(Workbench& bench) { return std::make_unique<ContrastTool>(bench); }

}  // namespace limn::ui
