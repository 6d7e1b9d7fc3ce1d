#include "ui/tools/ToolParts.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

class IslandTool : public Tool {
public:
    explicit IslandTool(Workbench& bench)
        : Tool(bench, "Click a piece of any label, also in 3D · on a slice, right removes it") {}

    [[nodiscard]] bool editsActiveLabel() const override { return false; }
    [[nodiscard]] QWidget* makeOptions() override {
        return makeChoice("islandAction", "What to do with islands", action_,  // In the order of IslandAction.
                          {"Keep only this piece", "Remove this piece", "Give it the active label"});
    }

    void press(const Pointer& pointer) override {
        if (!pointer.frame.onImage(pointer.at)) return;
        send(pointer.frame.voxelAt(pointer.at), pointer.inverse ? IslandAction::Remove : chosen());
    }
    void pick(VoxelIndex voxel) override { send(voxel, chosen()); }

private:
    [[nodiscard]] IslandAction chosen() const { return static_cast<IslandAction>(action_()); }

    void send(VoxelIndex voxel, IslandAction action) {
        if (bench_.labelsShownAt(voxel).empty()) {
            bench_.session.noticed("Click on a piece of a label that is shown.");
            return;
        }
        const Label* label = action == IslandAction::Relabel ? bench_.labelToEdit()
                                                             : findLabel(bench_.session.labels(), bench_.activeLabel());
        if (label == nullptr) return;
        sendEdit(
            bench_, EditIsland{voxel, action, label->name},
            action == IslandAction::Keep ? "That label has no other piece." : "That piece has this label already.");
    }

    Setting<int> action_;
};

}  // namespace

std::unique_ptr<Tool> makeIslandTool(Workbench& bench) { return std::make_unique<IslandTool>(bench); }

}  // namespace limn::ui
