#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/edit/Protection.h"
#include "engine/core/pet/FusedImage.h"
#include "engine/core/volume/Image.h"

// The hand tools. Each is one undo step, and obeys the locks and the overwrite rule. The label that a tool names may
// always lose voxels, unless it is locked. Axes and voxels are the file's own.
// What the user draws or points at counts as set by hand. What a filter works out stays open to the model.
namespace limn {

struct ToolContext {
    const Draft& draft;
    const Image& image;
    const LabelScheme& labels;
    const OverwriteRule& rule;
    const FusedImage* fused = nullptr;

    /// Throws Error if there is none.
    [[nodiscard]] const FusedImage& fusedImage() const;
};

/// A tool's settings, which can be sent to the engine as they are. `plan` throws Error on bad input, and if the tool's
/// own label is locked.
template <class Tool>
concept HandTool = requires(const Tool& tool, const ToolContext& on) {
    { tool.plan(on) } -> std::same_as<Plan>;
};

/// Sweeps the brush along a path.
struct Paint {
    std::string label;
    std::vector<VoxelIndex> path;
    double radiusMm = 0;
    bool erase = false;
    std::optional<int> discAxis{};          ///< A disc across this axis, in place of a sphere.
    std::optional<IntensityRange> range{};  ///< Paints or erases only these intensities.
    [[nodiscard]] Plan plan(const ToolContext& on) const;
};
/// A lasso or a polygon: the voxels of one slice whose centres the outline goes around.
struct FillOutline {
    std::string label;
    int axis = 2;                       ///< The slice lies across it, at the first corner.
    std::vector<VoxelPoint> outline{};  ///< Three corners or more. It closes itself, and may leave the image.
    bool erase = false;
    std::optional<IntensityRange> range{};
    [[nodiscard]] Plan plan(const ToolContext& on) const;
};
/// Fills the empty slices between those on which the label is drawn, with shapes that blend from one to the next.
struct FillBetweenSlices {
    std::string label;
    std::optional<int> axis{};  ///< If not given, the one across which the label looks drawn slice by slice.
    [[nodiscard]] Plan plan(const ToolContext& on) const;
};
/// Gives the label the voxels whose intensities lie in a range, or takes those from it.
struct Threshold {
    std::string label;
    IntensityRange range{};
    std::optional<Box> within{};         ///< If not given, the whole image.
    std::optional<VoxelIndex> joined{};  ///< Only the piece that hangs together with this voxel.
    bool erase = false;
    [[nodiscard]] Plan plan(const ToolContext& on) const;
};
/// Outlines the uptake at each of some voxels, as Uptake.h finds it.
struct OutlineLesion {
    std::string label;
    std::vector<VoxelIndex> voxels;
    double level = 40;
    bool isPercent = true;  ///< Of each lesion's maximum. Otherwise the level is a value of the image.
    int channel = 0;
    bool fused = false, erase = false;
    [[nodiscard]] Plan plan(const ToolContext& on) const;
};
/// Acts on the 26-connected piece of a label at the voxel. Keep erases that label's other pieces. Of several labels it
/// takes the one that Keep or Remove names, or else the smallest that is not hidden.
struct EditIsland {
    VoxelIndex voxel;
    IslandAction action = IslandAction::Keep;
    std::string label{};  ///< What Relabel gives it. Keep and Remove change any other only if the rule lets them.
    [[nodiscard]] Plan plan(const ToolContext& on) const;
};
/// Fills the background that the label encloses. Other labels inside it stay.
struct FillHoles {
    std::string label;
    std::optional<int> axis{};  ///< Slice by slice across it, in place of in 3D.
    [[nodiscard]] Plan plan(const ToolContext& on) const;
};
/// Blurs the label with a Gaussian, and keeps what is more than half.
struct Smooth {
    std::string label;
    double sigmaMm = 1;
    [[nodiscard]] Plan plan(const ToolContext& on) const;
};
/// Changes the label by another's voxels. If it would take some from any other label, it overlaps from then on.
struct Combine {
    enum class How : std::uint8_t { Copy, Add, Subtract, Intersect };
    std::string label, with;
    How how = How::Copy;
    [[nodiscard]] Plan plan(const ToolContext& on) const;
};
/// Grows the label by a distance, or shrinks it by a negative one. Where Overwrite::All would let it cut into another
/// label, or a lock would leave a hole in it, it overlaps from then on.
struct Margin {
    std::string label;
    double mm = 1;
    bool takesFromOthers = false;  ///< In place of that.
    [[nodiscard]] Plan plan(const ToolContext& on) const;
};
/// What a margin comes to in whole voxels: "2.34 mm left–right, 2.34 mm front–back, 0 mm head–foot".
[[nodiscard]] std::string describeMargin(double mm, const Image& image);
/// Erases, at every depth, what a 3D view shows inside an outline, or else all that it does not show there.
struct Scissors {
    std::string label;  ///< If empty, every label that the overwrite rule neither keeps nor lists as hidden.
    Projection projection{};
    std::vector<PicturePoint> outline{};
    bool inside = true;
    [[nodiscard]] Plan plan(const ToolContext& on) const;
};
/// Erases the whole label in the open case.
struct ClearLabel {
    std::string label;
    [[nodiscard]] Plan plan(const ToolContext& on) const;
};

}  // namespace limn
