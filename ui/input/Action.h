#pragma once

#include <cstdint>

namespace limn::ui {

/// What a key, a button or a gesture asks for. Each has a row in Bindings.cpp.
enum class Action : std::uint8_t {
    // clang-format off
    UseTool, UseToolInversely, Scroll, Zoom, Pan, MoveCrosshair, ResizeBrush,
    Navigate, PanAndZoom, Contrast, Click, Scribble, Box, Lasso, Grow, Brush, Eraser, Draw,
    FillBetween, Threshold, Lesion, Islands, FillHoles, Smooth, Margin, Combine, Scissors, Ruler, Turn, LastTool,
    Derive, UpdateDerived, FindUptake, EnterSuv, ShowMip, Straighten, PickLabel, DescribeLabel,
    AddKeyImage, CopyPicture, SavePicture, ExportReport, ExportMasks,
    ShowSeries, ShowFollowUp, ImportRegistration, ExportChannels, ShowReview, ShowHistory, ExportHistory, ChooseReader,
    Apply, Cancel, DropCorner, RepeatOutline, Alternative, RemovePrompt, IncludeCrosshair, ExcludeCrosshair,
    SmallerBrush, LargerBrush, Propose, NextUnsurePlace, Undo, Redo,
    NextSlice, PreviousSlice, NudgeLeft, NudgeRight, NudgeUp, NudgeDown, Fit, Centre, Enlarge, NextLayout,
    HideCrosshair, HideUnsurePlaces, Interpolate, FoldTraining,
    PreviousChannel, NextChannel, Fuse, HideFusion, LessFusion, MoreFusion,
    ShowVolume, LookFromFront, LookFromLeft, LookFromAbove,
    AutomaticContrast, Preset1, Preset2, Preset3, Preset4, Preset5, Preset6, Invert, EditPresets,
    PreviousLabel, NextLabel, AddLabel, HideLabels, Solo, OutlineOnly, JumpToLabel, LessFill, MoreFill,
    Submit, Skip, Flag, FindCase, Save, Measure, Learn,
    OpenFolder, OpenFile, AddVolumes, ImportDicom, GetFromArchive, SendToArchive,
    SaveAs, ImportSegmentation, ImportMasks, ExportSegmentation,
    ImportModel, ChooseModel, ImportLabels, ExportLabels, ExportMeasures, Runs, OpenReport,
    FindCommand, ShowGuide, OpenDemo, EditKeys, About, Help,
    // clang-format on
};

inline constexpr int presetKeyCount = 6;
[[nodiscard]] constexpr Action presetAction(int index) {
    return static_cast<Action>(static_cast<int>(Action::Preset1) + index);
}

}  // namespace limn::ui
