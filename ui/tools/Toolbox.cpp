#include "ui/tools/Toolbox.h"

#include <utility>

namespace limn::ui {

Toolbox::Toolbox(Workbench& bench) : bench_(bench), tools_(makeFilterTools(bench)) {
    tools_[Action::Navigate] = makeNavigateTool(bench);
    tools_[Action::PanAndZoom] = makePanAndZoomTool(bench);
    tools_[Action::Contrast] = makeContrastTool(bench);
    tools_[Action::Click] = makePromptTool(bench, PromptKind::Click);
    tools_[Action::Scribble] = makePromptTool(bench, PromptKind::Scribble);
    tools_[Action::Box] = makePromptTool(bench, PromptKind::Box);
    tools_[Action::Lasso] = makePromptTool(bench, PromptKind::Lasso);
    tools_[Action::Grow] = makeGrowTool(bench);
    tools_[Action::Brush] = makeBrushTool(bench, false);
    tools_[Action::Eraser] = makeBrushTool(bench, true);
    tools_[Action::Draw] = makeDrawTool(bench);
    tools_[Action::Threshold] = makeThresholdTool(bench);
    tools_[Action::Islands] = makeIslandTool(bench);
    tools_[Action::Scissors] = makeScissorsTool(bench);
    tools_[Action::Lesion] = makeLesionTool(bench);
    tools_[Action::Turn] = makeTurnTool(bench);
    tools_[Action::Ruler] = makeRulerTool(bench);

    for (const auto& [action, tool] : tools_) {
        bench.on(action, [this, chosen = action] { choose(chosen); });
        tool->marksChanged.connect([this] { marksChanged(); });
    }
    dropped.connect([this] { marksChanged(); });
    bench.on(Action::LastTool, [this] { choose(previous_); });
    bench.on(Action::Apply, [this] {
        current().apply();
        marksChanged();
    });
    bench.on(Action::Submit, [this] { leaveCase(Submit{.openNext = true}); });
    bench.on(Action::Skip, [this] { leaveCase(OpenNextCase{}); });
    bench.on(Action::Cancel, [this] { cancel(); });
    bench.session.leavingCase.connect([this] { dropAll(); });
    bench.session.caseOpened.connect([this] { dropAll(); });
}

void Toolbox::press(const Pointer& pointer) {
    Tool& tool = current();
    if (tool.edits() && !bench_.session.acceptsEdits()) return;
    if (tool.editsActiveLabel() && bench_.labelToEdit() == nullptr) return;
    if (tool.edits()) bench_.labelsShown.set(true);
    dragging_ = &tool;
    tool.press(pointer);
}

void Toolbox::drag(const Pointer& pointer) {
    if (dragging_ != nullptr) dragging_->drag(pointer);
}

void Toolbox::release() {
    if (dragging_ != nullptr) std::exchange(dragging_, nullptr)->release();
}

void Toolbox::choose(Action tool) {
    if (tool == bench_.tool()) return;
    previous_ = bench_.tool();
    bench_.tool.set(tool);
}

void Toolbox::leaveCase(Command how) {
    if (current().waitsToBeApplied()) {
        bench_.session.noticed("What you drew is not applied yet. Press Enter, or Esc.");
    } else {
        bench_.session.send(std::move(how));
    }
}

void Toolbox::cancel() {
    dragging_ = nullptr;
    if (!current().drop()) choose(Action::Navigate);
    dropped();
}

void Toolbox::dropAll() {
    dragging_ = nullptr;
    for (const auto& [action, tool] : tools_) tool->drop();
    dropped();
}

}  // namespace limn::ui
