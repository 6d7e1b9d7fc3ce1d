#pragma once

#include "engine/core/edit/Protection.h"
#include "engine/core/tools/ToolCommands.h"

// Turns a hand tool's command into an edit. These throw Error on bad input, and if the tool's own label is locked.
// What the user draws or points at counts as set by hand. What a filter works out stays open to the model.
namespace limn {

struct ToolContext {
    const Draft& draft;
    const Image& image;
    const LabelScheme& labels;
    const OverwriteRule& rule;
};

[[nodiscard]] Plan planTool(const ToolContext& on, const Paint& tool);
[[nodiscard]] Plan planTool(const ToolContext& on, const FillOutline& tool);
[[nodiscard]] Plan planTool(const ToolContext& on, const FillBetweenSlices& tool);
[[nodiscard]] Plan planTool(const ToolContext& on, const EditIsland& tool);
[[nodiscard]] Plan planTool(const ToolContext& on, const Scissors& tool);

[[nodiscard]] Plan planTool(const ToolContext& on, const Threshold& tool);
[[nodiscard]] Plan planTool(const ToolContext& on, const FillHoles& tool);
[[nodiscard]] Plan planTool(const ToolContext& on, const Smooth& tool);
[[nodiscard]] Plan planTool(const ToolContext& on, const Margin& tool);
[[nodiscard]] Plan planTool(const ToolContext& on, const ClearLabel& tool);

template <class Tool>
concept HandTool = requires(const ToolContext& on, const Tool& tool) { planTool(on, tool); };

}  // namespace limn
