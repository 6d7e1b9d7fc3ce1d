#pragma once

#include <memory>
#include <optional>

#include "render/slice/SliceScene.h"
#include "ui/state/Preferences.h"
#include "ui/state/Session.h"

namespace limn::ui {

/// The first three are numbered as render::Plane is. Beside is the second view of Layout::SideBySide,
/// and Mip takes the place of Surfaces while it is shown.
enum class View : std::uint8_t { Sagittal, Coronal, Axial, Surfaces, Beside, Mip };
enum class Layout : std::uint8_t { Four, OneLarge, SideBySide };

struct Arrangement {
    Layout layout = Layout::Four;
    View main = View::Axial;  ///< The large one, or the plane that is shown side by side.
    bool operator==(const Arrangement&) const = default;
};
struct NamedArrangement {
    const char* name;
    Arrangement arrangement;
};
/// All that there are.
[[nodiscard]] std::span<const NamedArrangement> arrangements();

/// A second image, on the open case's grid.
struct Fusion {
    std::shared_ptr<const Image> image;
    int channel = 0;
    QString name;
    std::shared_ptr<const Image> own{};  ///< On its own grid. Null if it is a channel of the case's image.
    Alignment alignment = Alignment::SameFrame;
    std::filesystem::path file{};
    bool operator==(const Fusion&) const = default;
};

/// Never empty.
[[nodiscard]] QString unitsOf(const Image& image);
[[nodiscard]] QString channelName(const Image& image, int channel);

/// How the images are shown. What still makes sense in the next case carries over to it.
class Display {
public:
    Display(Session& session, Preferences& preferences);

    Setting<int> channel;
    Setting<render::Contrast> contrast;
    Setting<std::string> preset;  ///< Its name. Empty once the contrast is set by hand.
    Setting<bool> inverted, smooth{true}, crosshairShown{true}, unsurePlacesShown{true}, volumeShown;

    Setting<std::optional<Fusion>> fusion;
    Setting<render::FusionLook> fusionLook;
    Setting<bool> fusionShown{true};

    Setting<Reformat> reformat;
    Setting<bool> mipShown;

    Setting<Arrangement> arrangement;
    Setting<std::optional<View>> enlarged;

    /// Those of the open case.
    [[nodiscard]] render::ContrastPresets presets() const;
    void choosePreset(int index);
    /// If there is none of that name, the scan's default.
    void choosePreset(const std::string& name);
    void setByHand(render::Contrast chosen);
    void showChannel(int index);
    void stepChannel(int by);

    /// Whether uptake is to be read from the fused image: there is one, and the case's own is no PET or it is one too.
    [[nodiscard]] bool petIsFused() const;
    void fuseChannel(int index);
    void removeFusion();
    void fadeFusion(double by);
    void arrange(Arrangement chosen);
    void nextArrangement();

private:
    void adoptCase();
    void fuse(Fusion second);

    Session& session_;
    Preferences& preferences_;
    std::optional<render::ScanKind> kind_;
    std::weak_ptr<const render::ShownCase> adopted_;
};

}  // namespace limn::ui
