#pragma once

#include "ui/tools/Toolbox.h"

class QWidget;

// Each panel is one file. It follows the bench by itself, so its maker is all that the window needs.
namespace limn::ui {

/// Opens a study or a volume.
using Opener = std::function<void(const std::filesystem::path&)>;

[[nodiscard]] QWidget* makeToolBar(Workbench& bench, const Opener& open);
/// The chosen tool's options, the overwrite rule, and how the images are shown.
[[nodiscard]] QWidget* makeOptionsBar(Workbench& bench, const Toolbox& toolbox);
[[nodiscard]] QWidget* makeFusionPanel(Workbench& bench);
[[nodiscard]] QWidget* makeCaseList(Workbench& bench);
[[nodiscard]] QWidget* makeEffortPlots(Workbench& bench);
[[nodiscard]] QWidget* makeLabelList(Workbench& bench);
/// For the active label: how it is shown, and a menu that changes the scheme.
[[nodiscard]] QWidget* makeLabelInspector(Workbench& bench);
[[nodiscard]] QWidget* makePromptList(Workbench& bench);
[[nodiscard]] QWidget* makeModelPanel(Workbench& bench);
[[nodiscard]] QWidget* makeVersionList(Workbench& bench);
[[nodiscard]] QWidget* makeTrainingRow(Workbench& bench);
[[nodiscard]] QWidget* makeStatusBar(Workbench& bench);
/// Stands in for the views while nothing is open.
[[nodiscard]] QWidget* makeWelcome(Workbench& bench, const Opener& open);
/// Errors and notices. They stand beside the views, so that they cover no image and move none under the pointer.
[[nodiscard]] QWidget* makeNotes(Workbench& bench, int width);
/// Shows the step of `bench.guide`.
[[nodiscard]] QWidget* makeGuideBar(Workbench& bench);

}  // namespace limn::ui
