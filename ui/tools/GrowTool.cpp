#include <utility>

#include "ui/drawing/SliceMarks.h"
#include "ui/tools/ToolParts.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

/// Gathers strokes, in any slices and views, until they are applied.
class GrowTool : public Tool {
public:
    explicit GrowTool(Workbench& bench) : Tool(bench, "Draw inside with left, outside with right, then apply") {}

    [[nodiscard]] QWidget* makeOptions() override {
        return makeRow({makeFusedSwitch(bench_), makeButton(bench_, Action::Apply)});
    }
    [[nodiscard]] bool waitsToBeApplied() const override { return !strokes_.empty() && !applying_; }

    void press(const Pointer& pointer) override {
        strokes_.push_back({.kind = PromptKind::Scribble, .include = !pointer.inverse});
        drag(pointer);
    }

    void drag(const Pointer& pointer) override {
        if (strokes_.empty() || !pointer.frame.onImage(pointer.at)) return;
        std::vector<VoxelIndex>& path = strokes_.back().points;
        const VoxelIndex voxel = pointer.frame.voxelAt(pointer.at);
        if (path.empty() || path.back() != voxel) path.push_back(voxel);
    }

    void apply() override {
        if (applying_) return;
        Grow grow;
        for (const Prompt& stroke : strokes_)
            if (!stroke.points.empty()) (stroke.include ? grow.inside : grow.outside).push_back(stroke.points);
        if (grow.inside.empty()) {
            bench_.session.noticed("Draw inside the structure first, with the left button.");
            return;
        }
        const Label* label = bench_.labelToEdit();
        if (label == nullptr) return;
        grow.label = label->name;
        grow.fused = bench_.toolImage().fused;
        // The strokes stay until it has worked, so a failure does not cost them.
        applied_ = std::ssize(strokes_);
        applying_ = bench_.session.send(std::move(grow), [this](bool succeeded) {
            if (succeeded) strokes_.erase(strokes_.begin(), strokes_.begin() + applied_);
            applying_ = false;
            marksChanged();
        });
    }

    bool drop() override {
        applied_ = 0;
        return !std::exchange(strokes_, {}).empty();
    }

    void paint(QPainter& painter, const SliceFrame& frame, std::optional<QPointF> /*hover*/) const override {
        for (const Prompt& stroke : strokes_) paintPrompt(painter, frame, stroke);
    }

private:
    std::vector<Prompt> strokes_;
    bool applying_ = false;
    std::ptrdiff_t applied_ = 0;  ///< How many of the strokes the engine is working on.
};

}  // namespace

std::unique_ptr<Tool> makeGrowTool(Workbench& bench) { return std::make_unique<GrowTool>(bench); }

}  // namespace limn::ui
