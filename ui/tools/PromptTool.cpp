#include <utility>

#include "ui/drawing/SliceMarks.h"
#include "ui/tools/ToolParts.h"

namespace limn::ui {
namespace {

// In the order of PromptKind.
constexpr std::array promptHints{"Left click includes · right click excludes",
                                 "Draw inside the structure · right button excludes",
                                 "Drag a box around the structure · right button excludes",
                                 "Draw loosely around the structure · right button excludes"};

/// Click, scribble, box and lasso: each tells the model something.
class PromptTool : public Tool {
public:
    PromptTool(Workbench& bench, PromptKind kind)
        : Tool(bench, promptHints.at(static_cast<std::size_t>(kind))), kind_(kind), prompt_{.kind = kind} {}

    [[nodiscard]] QWidget* makeOptions() override { return makeFusedSwitch(bench_); }

    void press(const Pointer& pointer) override {
        if (!prompt_.encloses() && !pointer.frame.onImage(pointer.at)) {
            bench_.session.noticed("That point lies outside the scan.");
            return;
        }
        // The engine's boxes lie along the scan's axes, so an oblique one is a lasso with four corners.
        const bool isObliqueBox = kind_ == PromptKind::Box && pointer.frame.geometry.isOblique();
        prompt_ = {.kind = isObliqueBox ? PromptKind::Lasso : kind_, .include = !pointer.inverse};
        prompt_.points = {kind_ == PromptKind::Click ? voxelSeen(pointer, bench_.toolImage())
                                                     : pointer.frame.voxelAt(pointer.at)};
        pressedAt_ = pointer.at;
        if (prompt_.kind == PromptKind::Click) release();
    }

    void drag(const Pointer& pointer) override {
        const VoxelIndex voxel = pointer.frame.voxelAt(pointer.at);
        if (prompt_.points.empty() || voxel == prompt_.points.back()) return;
        // An outline may run along the scan's border, but a scribble there would label the border.
        if (!prompt_.encloses() && !pointer.frame.onImage(pointer.at)) return;
        if (kind_ == PromptKind::Box) prompt_.points.resize(1);
        if (kind_ != prompt_.kind) prompt_.points.push_back(pointer.frame.voxelAt({pointer.at.x(), pressedAt_.y()}));
        prompt_.points.push_back(voxel);
        if (kind_ != prompt_.kind) prompt_.points.push_back(pointer.frame.voxelAt({pressedAt_.x(), pointer.at.y()}));
    }

    void release() override {
        const std::vector<VoxelIndex> points = std::exchange(prompt_.points, {});
        if (points.empty()) return;
        if (prompt_.encloses() && points.size() < (prompt_.kind == PromptKind::Box ? 2U : 3U)) {
            bench_.session.noticed("Hold the button down and drag around the structure.");
            return;
        }
        const Label* label = bench_.labelToEdit();
        if (label == nullptr) return;
        bench_.session.send(AddPrompt{label->name, prompt_.kind, points, prompt_.include, bench_.toolImage().fused});
        if (prompt_.kind == PromptKind::Click) bench_.crosshair.set(points.front());  // The other planes follow.
    }

    bool drop() override { return !std::exchange(prompt_.points, {}).empty(); }

    void paint(QPainter& painter, const SliceFrame& frame, std::optional<QPointF> /*hover*/) const override {
        paintPrompt(painter, frame, prompt_);
    }

private:
    PromptKind kind_;
    QPointF pressedAt_;
    Prompt prompt_;  ///< The one that is being drawn.
};

}  // namespace

std::unique_ptr<Tool> makePromptTool(Workbench& bench, PromptKind kind) {
    return std::make_unique<PromptTool>(bench, kind);
}

}  // namespace limn::ui
