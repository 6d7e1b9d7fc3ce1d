#include "ui/input/Bindings.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace limn::ui {
namespace {

using enum Action;
using enum Input;

constexpr auto mouse = std::to_array<Binding>({
    {UseTool, "use-tool", "Include, or paint", "left-drag", "", Drag},
    {UseToolInversely, "use-tool-inversely", "Exclude, or erase", "right-drag", "", Drag},
    {Scroll, "scroll", "Change slice", "wheel", "", Wheel},
    {Zoom, "zoom", "Zoom", "Ctrl+wheel right-drag@navigate", "", WheelOrDrag},
    {Pan, "pan", "Pan", "middle-drag Alt+left-drag", "", Drag},
    {MoveCrosshair, "move-crosshair", "Move the crosshair", "Shift+move", "", MoveOrDrag},
    {ResizeBrush, "resize-brush", "Brush size", "Shift+wheel", "", Wheel},
});

constexpr auto tools = std::to_array<Binding>({
    {Navigate, "navigate", "Navigate", "1", "navigate"},
    {PanAndZoom, "pan-and-zoom", "Pan and zoom", "2", "pan"},
    {Contrast, "window", "Window and level", "7", "contrast"},
    {Click, "ai-click", "AI click", "P", "click"},
    {Scribble, "ai-scribble", "Scribble", "5", "scribble"},
    {Box, "ai-box", "Box", "B", "box"},
    {Lasso, "ai-lasso", "AI lasso", "L", "lasso"},
    {Grow, "grow", "Grow", "6", "grow"},
    {Brush, "brush", "Brush", "4", "brush"},
    {Eraser, "eraser", "Eraser", "E", "eraser"},
    {Draw, "draw", "Draw", "3", "draw"},
    // From here to the ruler, the tool bar's More menu, in its order.
    {FillBetween, "fill-between", "Fill between slices", "F", "between"},
    {Threshold, "threshold", "Threshold", "8", "threshold"},
    {Lesion, "lesion", "PET lesion", "Ctrl+L", "lesion"},
    {Islands, "islands", "Islands", "I", "islands"},
    {FillHoles, "fill-holes", "Fill holes", "", "holes"},
    {Smooth, "smooth", "Smooth", "9", "smooth"},
    {Margin, "margin", "Margin", "0", "margin"},
    {Combine, "combine", "Combine", "", "combine"},
    {Scissors, "scissors", "Scissors", "X", "scissors"},
    {Ruler, "ruler", "Ruler", "R", "ruler"},
    {Turn, "oblique", "Oblique and slab", "Shift+O", "turn"},
    {LastTool, "last-tool", "Last tool", "Space"},
});

constexpr auto editing = std::to_array<Binding>({
    {Apply, "apply", "Apply", "Enter", "submit"},
    {Cancel, "cancel", "Cancel, or navigate", "Esc"},
    {DropCorner, "drop-corner", "Drop the last corner", "Backspace", "", Repeats},
    {RepeatOutline, "repeat-outline", "Repeat the last outline", "Ctrl+V"},
    {Alternative, "alternative", "Another answer", "K"},
    {RemovePrompt, "remove-prompt", "Remove a prompt", "Del Ctrl+left-click"},
    {IncludeCrosshair, "include-crosshair", "Include the crosshair", "Shift+Enter", "click"},
    {ExcludeCrosshair, "exclude-crosshair", "Exclude the crosshair", "Alt+Enter"},
    {SmallerBrush, "smaller-brush", "Smaller brush", "- _", "", Repeats},
    {LargerBrush, "larger-brush", "Larger brush", "+ =", "", Repeats},
    {Propose, "propose", "Propose", "Ctrl+P", "propose"},
    {NextUnsurePlace, "next-unsure", "Next unsure place", "Shift+J"},
    {Derive, "derive", "Derive a structure…", "Ctrl+D", "margin"},
    {UpdateDerived, "update-derived", "Update derived structures", "Ctrl+U", "update"},
    {FindUptake, "find-uptake", "Find all uptake…", "Ctrl+Shift+L", "lesion"},
    {Undo, "undo", "Undo", "Ctrl+Z", "undo", Repeats},
    {Redo, "redo", "Redo", "Ctrl+Shift+Z Ctrl+Y", "redo", Repeats},
});

constexpr auto view = std::to_array<Binding>({
    {NextSlice, "next-slice", "Next slice", "Up PgUp", "", Steps},
    {PreviousSlice, "previous-slice", "Previous slice", "Down PgDown", "", Steps},
    {NudgeLeft, "crosshair-left", "Crosshair left", "Alt+Left", "", Steps},
    {NudgeRight, "crosshair-right", "Crosshair right", "Alt+Right", "", Steps},
    {NudgeUp, "crosshair-up", "Crosshair up", "Alt+Up", "", Steps},
    {NudgeDown, "crosshair-down", "Crosshair down", "Alt+Down", "", Steps},
    {Fit, "fit", "Fit the views", "Ctrl+F"},
    {Centre, "centre", "Centre on the crosshair", "C"},
    {Enlarge, "enlarge", "Enlarge a view", "M double-click@navigate", "enlarge"},
    {NextLayout, "next-layout", "Next layout", "|", "layout"},
    {HideCrosshair, "hide-crosshair", "Hide the crosshair", "Shift+C"},
    {HideUnsurePlaces, "hide-unsure", "Hide the unsure places"},
    {Interpolate, "interpolate", "Interpolate the image"},
    {FoldTraining, "training", "Training plots", "T", "folded"},
    {PreviousChannel, "previous-channel", "Previous channel", "["},
    {NextChannel, "next-channel", "Next channel", "]"},
    {Fuse, "fuse", "Fuse an image…", "", "file"},
    {HideFusion, "hide-fusion", "Hide the fused image", "U"},
    {LessFusion, "less-fusion", "Fainter fused image", "Shift+A", "", Repeats},
    {MoreFusion, "more-fusion", "Stronger fused image", "Shift+D", "", Repeats},
    {ShowSeries, "series", "Series", "Ctrl+E", "series"},
    {ShowFollowUp, "follow-up", "Change over time…", "", "", Once, Needs::Study},
    {ImportRegistration, "import-registration", "Import an alignment…"},
    {ExportChannels, "export-channels", "Export as channels…", "", "", Once, Needs::Study},
    {EnterSuv, "enter-suv", "Weight and dose…"},
    {Straighten, "straighten", "Plain slices", "Ctrl+0"},
    {ShowMip, "mip", "Rotating MIP", "Shift+V"},
    {ShowVolume, "volume", "Volume rendering", "V", "volume"},
    {LookFromFront, "from-front", "3D from front or back", "Num+1"},
    {LookFromLeft, "from-left", "3D from left or right", "Num+3"},
    {LookFromAbove, "from-above", "3D from above or below", "Num+7"},
});

constexpr auto window = std::to_array<Binding>({
    {AutomaticContrast, "automatic-window", "Automatic window", "Ctrl+J"},
    {Preset1, "preset-1", "Preset 1 (soft tissue)", "F1"},
    {Preset2, "preset-2", "Preset 2 (lung)", "F2"},
    {Preset3, "preset-3", "Preset 3 (liver)", "F3"},
    {Preset4, "preset-4", "Preset 4 (bone)", "F4"},
    {Preset5, "preset-5", "Preset 5 (brain)", "F5"},
    {Preset6, "preset-6", "Preset 6 (vessels)", "F6"},
    {Invert, "invert", "Invert the greys"},
    {EditPresets, "edit-presets", "Window presets…", "Ctrl+I"},
});

constexpr auto labels = std::to_array<Binding>({
    {PreviousLabel, "previous-label", "Previous label", "Q , <", "", Repeats},
    {NextLabel, "next-label", "Next label", "W . >", "", Repeats},
    {AddLabel, "add-label", "Add or find a label", "N"},
    {PickLabel, "pick-label", "Pick the label pointed at", "Y Ctrl+right-click"},
    {DescribeLabel, "describe-label", "Group, type and overlap…"},
    {HideLabels, "hide-labels", "Hide labels (hold to peek)", "S G"},
    {Solo, "solo", "Show this label alone", "Shift+S", "solo"},
    {OutlineOnly, "outline-only", "Outline only", "O", "outline"},
    {JumpToLabel, "jump", "Go to the label", "J", "jump"},
    {LessFill, "less-fill", "Fainter fill", "A", "", Repeats},
    {MoreFill, "more-fill", "Stronger fill", "D", "", Repeats},
});

constexpr auto cases = std::to_array<Binding>({
    {Submit, "submit", "Submit & next", "Ctrl+Enter", "submit", Once, Needs::Study},
    {Skip, "skip", "Skip to the next case", "Ctrl+Right", "skip", Once, Needs::Study},
    {ShowReview, "review", "Review", "Ctrl+Shift+R", "review", Once, Needs::Study},
    {ShowHistory, "history", "History", "Ctrl+H", "history", Once, Needs::Study},
    {ExportHistory, "export-history", "Export the history…", "", "", Once, Needs::Study},
    {Flag, "flag", "Flag this case", "Ctrl+B", "flag", Once, Needs::Study},
    {FindCase, "find-case", "Find a case", "/", "", Once, Needs::Study},
    {Learn, "learn", "Start or stop learning", "", "", Once, Needs::Study},
    {Save, "save", "Save", "Ctrl+S"},
    {Measure, "measure", "Measurements", "Ctrl+M", "measure"},
    {AddKeyImage, "key-image", "Keep as a key image", "Ctrl+K"},
    {CopyPicture, "copy-picture", "Copy the view", "Ctrl+C"},
    {SavePicture, "save-picture", "Save the view…"},
});

// The File menu, in its order. FileFlow's constructor says what each does.
constexpr auto file = std::to_array<Binding>({
    {OpenFolder, "open-folder", "Open folder…", "Ctrl+O", "folder", Once, Needs::Nothing},
    {OpenFile, "open-file", "Open file…", "Ctrl+Shift+O", "file", Once, Needs::Nothing},
    {AddVolumes, "add-volumes", "Add volumes to the study…", "", "", Once, Needs::Study},
    {ImportDicom, "import-dicom", "Import DICOM…", "", "series", Once, Needs::Nothing},
    {GetFromArchive, "get-from-archive", "Get from an archive…", "", "archive", Once, Needs::Nothing},
    {SendToArchive, "send-to-archive", "Send to an archive…"},
    {SaveAs, "save-as", "Save as…", "Ctrl+Shift+S", "save"},
    {ImportSegmentation, "import-segmentation", "Import a segmentation…"},
    {ImportMasks, "import-masks", "Import a folder of masks…"},
    {ExportSegmentation, "export-segmentation", "Export the segmentation…"},
    {ExportMasks, "export-masks", "Export a folder of masks…"},
    {ExportReport, "export-report", "Export a report…"},
    {ImportModel, "import-model", "Import model…", "", "", Once, Needs::Study},
    {ChooseModel, "choose-model", "nnU-Net, TotalSegmentator, nnInteractive…", "", "", Once, Needs::Study},
    {ImportLabels, "import-labels", "Import label names…"},
    {ExportLabels, "export-labels", "Export label names…"},
    {ExportMeasures, "export-measures", "Export measurements…", "", "measure", Once, Needs::Study},
    {ChooseReader, "choose-reader", "Work as another reader…", "", "", Once, Needs::Nothing},
    {Runs, "runs", "Training runs…", "Ctrl+R", "runs", Once, Needs::Nothing},
    {OpenReport, "open-report", "Open a report…", "", "", Once, Needs::Nothing},
});

constexpr auto help = std::to_array<Binding>({
    {FindCommand, "find-command", "Find a command…", "Ctrl+Shift+P", "search", Once, Needs::Nothing},
    {ShowGuide, "guide", "Guide", "", "", Once, Needs::Study},
    {OpenDemo, "demo", "Try the demo", "", "click", Once, Needs::Nothing},
    {Help, "help", "Keys and mouse", "? H", "help", Once, Needs::Nothing},
    {EditKeys, "edit-keys", "Change keys…", "", "", Once, Needs::Nothing},
    {About, "about", "About Limn", "", "", Once, Needs::Nothing},
});

constexpr auto groups = std::to_array<BindingGroup>({{"Mouse", mouse},
                                                     {"Editing", editing},
                                                     {"Cases", cases},
                                                     {"Tools", tools},
                                                     {"File", file},
                                                     {"View", view},
                                                     {"Help", help},
                                                     {"Window", window},
                                                     {"Labels", labels}});

constexpr auto knownProfiles = std::to_array<Profile>({
    {"Limn", ""},
    {"Slicer", R"(
        pan = middle-drag Shift+left-drag
        next-slice = Right Up F
        previous-slice = Left Down B
        ai-box = Shift+B
        fit = R
        ruler = Shift+R
        navigate = `
        window = Shift+W
        threshold = 1
        brush = 2
        draw = 3
        eraser = 4
        fill-between = 7
        margin = 8
        smooth = 0
        scissors = Shift+X
        apply = Enter A
        drop-corner = X Backspace
        hide-labels = G
        hide-fusion = T
        training = Shift+T
        undo = Z Ctrl+Z
        redo = Y Ctrl+Y Ctrl+Shift+Z
    )"},
    {"ITK-SNAP", R"(
        zoom = Ctrl+wheel right-drag@navigate Ctrl+left-drag
        remove-prompt = Del
        crosshair-left = Left
        crosshair-right = Right
        crosshair-up = Up
        crosshair-down = Down
        grow = 5
        ai-scribble = Shift+P
        ruler = 6
        add-label = L N
        ai-lasso = Shift+L
        hide-fusion = W
        less-fusion = Q
        more-fusion = E
        eraser = Shift+E
        preset-1 = F1 Ctrl+Shift+J
    )"},
});

}  // namespace

std::span<const BindingGroup> bindingGroups() { return groups; }
std::span<const Binding> fileBindings() { return file; }
std::span<const Binding> helpBindings() { return help; }
std::span<const Binding> moreToolBindings() {
    return {std::ranges::find(tools, FillBetween, &Binding::action), std::ranges::find(tools, Ruler, &Binding::action)};
}
std::span<const Profile> profiles() { return knownProfiles; }

const Binding& bindingFor(Action action) {
    for (const BindingGroup& group : groups)
        if (const auto found = std::ranges::find(group.bindings, action, &Binding::action);
            found != group.bindings.end())
            return *found;
    throw std::logic_error("An action has no binding.");
}

bool suits(const Trigger& trigger, Input input) {
    switch (trigger.motion) {
        case Motion::Drag:
            return input == Drag || input == WheelOrDrag || input == MoveOrDrag;
        case Motion::Wheel:
            return input == Wheel || input == WheelOrDrag;
        case Motion::Move:
            return input == MoveOrDrag;
        default:
            return input == Once || input == Repeats || input == Steps;
    }
}

}  // namespace limn::ui
