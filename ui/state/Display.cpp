#include "ui/state/Display.h"

#include <algorithm>
#include <utility>

namespace limn::ui {

std::span<const NamedArrangement> arrangements() {
    using enum Layout;
    static constexpr auto all = std::to_array<NamedArrangement>({
        {"Four views", {}},
        {"Large axial", {OneLarge, View::Axial}},
        {"Large sagittal", {OneLarge, View::Sagittal}},
        {"Large coronal", {OneLarge, View::Coronal}},
        {"Large 3D", {OneLarge, View::Surfaces}},
        {"Axial side by side", {SideBySide, View::Axial}},
        {"Sagittal side by side", {SideBySide, View::Sagittal}},
        {"Coronal side by side", {SideBySide, View::Coronal}},
    });
    return all;
}

QString unitsOf(const Image& image) {
    return image.shownUnits().empty() ? "in unknown units" : toQt(image.shownUnits());
}

QString channelName(const Image& image, int channel) {
    return channel < std::ssize(image.channelNames) ? toQt(image.channelNames[channel])
                                                    : QString("Channel %1").arg(channel + 1);
}

Display::Display(Session& session, Preferences& preferences) : session_(session), preferences_(preferences) {
    session.caseOpened.connect([this] { adoptCase(); });
    session.fusionLoaded.connect([this](const FusionLoaded& loaded) {
        if (loaded.fused)
            fuse({loaded.fused->resampled, 0, toQt(loaded.fused->name), loaded.fused->own, loaded.fused->alignment,
                  loaded.fused->file});
        else if (fusion() && fusion()->own)
            fusion.set({});
    });
}

render::ContrastPresets Display::presets() const {
    if (!session_.shown()) return {};
    const Image& image = session_.shown()->image();
    return render::presetsFor(image, preferences_.presets().at(render::kindOf(image)));
}

void Display::choosePreset(int index) {
    const render::ContrastPresets all = presets();
    if (index < 0 || index >= std::ssize(all)) return;
    contrast.set(all[index].on(session_.shown()->image(), channel()));
    preset.set(all[index].name);
}

void Display::choosePreset(const std::string& name) {
    const render::ContrastPresets all = presets();
    const auto found = std::ranges::find(all, name, &render::ContrastPreset::name);
    choosePreset(found == all.end() ? 0 : static_cast<int>(found - all.begin()));
}

void Display::setByHand(render::Contrast chosen) {
    contrast.set(chosen);
    preset.set({});
}

void Display::showChannel(int index) {
    if (!session_.shown() || index < 0 || index >= session_.shown()->image().channels || index == channel()) return;
    channel.set(index);
    choosePreset(preset());
}

void Display::stepChannel(int by) {
    const int channels = session_.shown() ? session_.shown()->image().channels : 1;
    showChannel((channel() + by + channels) % channels);
}

bool Display::petIsFused() const { return fusion() && (isPet(*fusion()->image) || !isPet(session_.shown()->image())); }

void Display::removeFusion() {
    if (fusion() && fusion()->own)
        session_.send(LoadFusion{});
    else
        fusion.set({});
}

void Display::fuseChannel(int index) {
    const auto shown = session_.shown();
    if (index < shown->image().channels) fuse({{shown, &shown->image()}, index, channelName(shown->image(), index)});
}

void Display::fuse(Fusion second) {
    const Image& values = second.own ? *second.own : *second.image;
    render::FusionLook look = fusionLook();
    if (!fusion() || second.file.empty() || fusion()->file != second.file)
        look.contrast = render::presetsFor(values).front().on(values, second.channel);
    fusionLook.set(look);
    fusionShown.set(true);
    fusion.set(std::move(second));
}

void Display::fadeFusion(double by) {
    render::FusionLook look = fusionLook();
    look.opacity = std::clamp(look.opacity + by, 0.0, 1.0);
    fusionLook.set(look);
}

void Display::arrange(Arrangement chosen) {
    const int channels = session_.shown() ? session_.shown()->image().channels : 1;
    if (chosen.layout == Layout::SideBySide && !fusion() && channels > 1) fuseChannel((channel() + 1) % channels);
    enlarged.set({});
    arrangement.set(chosen);
}

void Display::nextArrangement() {
    const auto all = arrangements();
    const auto now = std::ranges::find(all, arrangement(), &NamedArrangement::arrangement) - all.begin();
    arrange(all[(now + 1) % all.size()].arrangement);
}

void Display::adoptCase() {
    const Image& image = session_.shown()->image();
    // A fused file shows the patient before, so it must go. A fused channel is taken anew from this scan.
    const auto before = std::exchange(adopted_, session_.shown()).lock();
    const bool wasChannel = before && fusion() && fusion()->image.get() == &before->image();
    const int fusedChannel = wasChannel ? fusion()->channel : 0;
    fusion.set({});
    reformat.set({.slabMm = reformat().slabMm, .slab = reformat().slab});  // A tilt suits one patient only.
    if (channel() >= image.channels) channel.set(0);
    if (wasChannel && image.channels > 1) fuseChannel(fusedChannel);

    // Hounsfield units mean the same in every scan, so there even a contrast that was set by hand carries over.
    const render::ScanKind kind = render::kindOf(image);
    const bool sameKind = std::exchange(kind_, kind) == kind;
    if (!sameKind || kind != render::ScanKind::Ct || !preset().empty()) choosePreset(sameKind ? preset() : "");
}

}  // namespace limn::ui
