#include "ui/tools/ToolParts.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

/// The slices tint the range. A click takes one piece of it, and applying takes all.
class ThresholdTool : public Tool {
public:
    explicit ThresholdTool(Workbench& bench) : Tool(bench, "Or click one tinted piece · right erases") {}

    [[nodiscard]] bool usesRange() const override { return true; }
    [[nodiscard]] QWidget* makeOptions() override {
        return makeRow({makeRangeOptions(bench_), plane_.makeControl("Whole scan", "This %1 slice"),
                        makeButton(bench_, Action::Apply)});
    }

    void press(const Pointer& pointer) override {
        if (pointer.frame.onImage(pointer.at)) send(pointer.frame.voxelAt(pointer.at), pointer.inverse);
    }
    void apply() override { send({}, false); }

private:
    void send(std::optional<VoxelIndex> clicked, bool erase) {
        const Label* label = bench_.labelToEdit();
        if (label == nullptr) return;
        Threshold threshold{.label = label->name, .range = bench_.range(), .joined = clicked, .erase = erase};
        if (const std::optional<int> axis = plane_.fileAxis(bench_)) {
            Box& slice = threshold.within.emplace(bench_.session.shown()->image().grid.bounds());
            slice.begin[*axis] = clicked.value_or(bench_.crosshair())[*axis];
            slice.end[*axis] = slice.begin[*axis] + 1;
        }
        sendEdit(bench_, std::move(threshold), "Nothing in that range was left to change.");
    }

    PlaneChoice plane_;
};

}  // namespace

std::unique_ptr<Tool> makeThresholdTool(Workbench& bench) { return std::make_unique<ThresholdTool>(bench); }

}  // namespace limn::ui
