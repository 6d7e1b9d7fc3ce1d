#pragma once

#include "ui/tools/Tool.h"

// What several hand tools have in common.
namespace limn::ui {

/// Sends an edit. If it changes nothing and no lock is to blame, the user is told `ifNothing`.
bool sendEdit(Workbench& bench, Command edit, const char* ifNothing);

/// Under the pointer. In a slab of maxima or minima, it is the one whose value is seen.
[[nodiscard]] VoxelIndex voxelSeen(const Pointer& pointer, const ReadImage& read);

/// The switch that has the tools read the fused image. It is shown while there is one.
[[nodiscard]] QWidget* makeFusedSwitch(Workbench& bench);
/// The two ends of the bench's range of intensities.
[[nodiscard]] QWidget* makeRangeOptions(Workbench& bench);
/// The switch that keeps a tool to that range, which is shown while it is on.
[[nodiscard]] QWidget* makeOptionalRange(Workbench& bench);
[[nodiscard]] std::optional<IntensityRange> optionalRange(const Workbench& bench);

/// A choice between no plane and each of the three.
class PlaneChoice {
public:
    /// `each` words a plane's name, as "%1 slices" does.
    [[nodiscard]] QWidget* makeControl(const QString& none, const QString& each);
    [[nodiscard]] std::optional<int> fileAxis(const Workbench& bench) const;

private:
    Setting<int> choice_;
};

}  // namespace limn::ui
