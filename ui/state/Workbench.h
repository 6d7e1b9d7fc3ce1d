#pragma once

#include <map>
#include <optional>

#include "render/case/Palette.h"
#include "ui/state/Display.h"
#include "ui/state/Guide.h"
#include "ui/state/WindowOptions.h"

namespace limn::ui {

struct LabelLook {
    bool hidden = false, filled = true;
    double opacity = 1;
    bool operator==(const LabelLook&) const = default;
};

/// An image and a channel of it, as the engine's commands name them.
struct ReadImage {
    const Image& image;  ///< On the case's grid.
    int channel = 0;
    bool fused = false;
};

/// All that views, tools and panels share. They know this, and not each other.
class Workbench {
public:
    static constexpr double smallestBrushMm = 0.5, largestBrushMm = 60;

    explicit Workbench(const WindowOptions& options);

    Session session;
    Preferences preferences;
    Display display;
    Guide guide{session};
    const DeviceDescription device;
    Setting<std::optional<double>> demoProgress;  ///< While its scans are being made.

    Setting<VoxelIndex> crosshair;
    Setting<std::optional<VoxelIndex>> pointer;       ///< The voxel under the mouse.
    Setting<std::vector<Ruler>> lesionAxes;           ///< Of the row of the measurements that was last clicked.
    Setting<std::vector<UnsurePlace>> visitedPlaces;  ///< In this round through the unsure ones, the latest last.

    Setting<LabelValue> activeLabel;  ///< 0 while there are no labels.
    Setting<bool> labelsShown{true};  ///< In the slices.
    Setting<bool> solo;               ///< Only the active label is shown.
    Setting<double> fillOpacity{0.25};
    Setting<render::Palette> palette;
    Signal<> labelLooksChanged;

    Setting<Action> tool{Action::Click};
    Setting<double> brushDiameterMm{10};
    Setting<bool> sphereBrush;
    Setting<double> rangeLow, rangeHigh;  ///< Intensities of the image that the tools read.
    Setting<bool> toolsReadFused;
    Setting<bool> onlyInRange;  ///< For the brush, the eraser and drawn outlines.
    Setting<Overwrite> overwrite;
    Setting<LabelValue> overwrittenLabel;  ///< For Overwrite::OneLabel.
    Setting<std::optional<double>> lastClickMs;

    /// Keys and buttons trigger actions; whichever part carries one out listens for it.
    void on(Action action, std::function<void()> handler) { actions_[action].connect(std::move(handler)); }
    /// Does nothing unless the action `isPossible`.
    void trigger(Action action);
    [[nodiscard]] bool isPossible(Action action) const;
    [[nodiscard]] const Keymap& keys() const { return preferences.keys(); }

    void resizeBrush(double factor);
    /// These four need an open case. `petImage` is the one that holds the uptake.
    [[nodiscard]] ReadImage imageToRead(bool fused) const;
    [[nodiscard]] ReadImage toolImage() const { return imageToRead(toolsReadFused()); }
    [[nodiscard]] ReadImage petImage() const { return imageToRead(display.petIsFused()); }
    [[nodiscard]] IntensityRange range() const;
    /// The scan's own slices, whichever are shown.
    [[nodiscard]] render::SlicePlane geometryOf(render::Plane plane) const;

    [[nodiscard]] LabelLook lookOf(LabelValue label) const;
    void changeLook(LabelValue label, const std::function<void(LabelLook&)>& change);
    /// The active label, made visible. If there is none, asks the user for one and returns null.
    [[nodiscard]] const Label* labelToEdit();
    /// Those that are shown there, the smallest first.
    [[nodiscard]] std::vector<LabelValue> labelsShownAt(VoxelIndex voxel) const;

private:
    void bindViewing();
    void bindLabels();
    void adoptCase();
    void suggestRange();
    void adoptLabels();
    void mixPalette();
    void sendOverwriteRule();
    void stepLabel(int by);
    void jumpToLabel();
    void pickLabel();
    void clickAtCrosshair(bool include);
    void goToNextUnsurePlace();
    void proposeWithFirstModel();

    std::map<Action, Signal<>> actions_;
    std::map<LabelValue, LabelLook> looks_;
    LabelScheme knownLabels_;
    OverwriteRule sentRule_;
    bool rangeIsHounsfield_ = false, couldPropose_ = false;
};

}  // namespace limn::ui
