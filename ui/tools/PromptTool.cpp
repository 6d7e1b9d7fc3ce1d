#include <utility>

#include "ui/drawing/SliceMarks.h"
#include "ui/tools/Tool.h"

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
        : Tool(bench, promptHints.at(static_cast<std::size_t>(kind))), prompt_{.kind = kind} {}

    void press(const Pointer& pointer) override {
        if (!prompt_.encloses() && !pointer.frame.onImage(pointer.at)) {
            bench_.session.noticed("That point lies outside the scan.");
            return;
        }
        prompt_.include = !pointer.inverse;
        prompt_.points = {pointer.frame.voxelAt(pointer.at)};
        if (prompt_.kind == PromptKind::Click) release();
    }

    void drag(const Pointer& pointer) override {
        const VoxelIndex voxel = pointer.frame.voxelAt(pointer.at);
        if (prompt_.points.empty() || voxel == prompt_.points.back()) return;
        // An outline may run along the scan's border, but a scribble there would label the border.
        if (!prompt_.encloses() && !pointer.frame.onImage(pointer.at)) return;
        if (prompt_.kind == PromptKind::Box) prompt_.points.resize(1);
        prompt_.points.push_back(voxel);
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
        bench_.session.send(AddPrompt{label->name, prompt_.kind, points, prompt_.include});
        if (prompt_.kind == PromptKind::Click) bench_.crosshair.set(points.front());  // The other planes follow.
    }

    bool drop() override { return !std::exchange(prompt_.points, {}).empty(); }

    void paint(QPainter& painter, const SliceFrame& frame, std::optional<QPointF> /*hover*/) const override {
        paintPrompt(painter, frame, prompt_);
    }

private:
    Prompt prompt_;  ///< The one that is being drawn.
};

}  // namespace

std::unique_ptr<Tool> makePromptTool(Workbench& bench, PromptKind kind) {
    return std::make_unique<PromptTool>(bench, kind);
}

}  // namespace limn::ui
