#include "ui/state/Workbench.h"

#include <algorithm>
#include <utility>

namespace limn::ui {
namespace {

// The middle of the label's longest row, in the plane nearest to its middle. The middle itself may lie outside it.
std::optional<VoxelIndex> voxelWithin(const render::ShownCase& shown, LabelValue label) {
    const Spans voxels = shown.layers().voxelsOf(label);
    if (voxels.empty()) return {};
    const Box box = shown.extents().box(label);
    const Grid& grid = shown.image().grid;
    const auto rank = [&](Span span) {
        return std::pair(std::abs(span.first(grid).k - box.begin.k - box.extent(2) / 2), -span.length());
    };
    Spans longest;
    std::ranges::copy_if(
        voxels, std::back_inserter(longest),
        [&, best = rank(std::ranges::min(voxels, {}, rank))](Span span) { return rank(span) == best; });
    const Span span = longest[longest.size() / 2];
    VoxelIndex voxel = span.first(grid);
    voxel.i += span.length() / 2;
    return voxel;
}

}  // namespace

Workbench::Workbench(const WindowOptions& options)
    : session(options.services),
      preferences(options.preferencesFolder),
      display(session, preferences),
      device(options.device) {
    preferences.failed.connect([this](const std::string& message) { session.failed(message); });
    session.caseOpened.connect([this] { adoptCase(); });
    session.labelsChanged.connect([this] { adoptLabels(); });
    if (options.services.preloadsNextCase) session.learningChanged.connect([this] { proposeWithFirstModel(); });
    display.fusion.changed.connect([this] {
        if (!display.fusion()) toolsReadFused.set(false);
    });
    follow([this] { suggestRange(); }, display.channel.changed, display.fusion.changed, toolsReadFused.changed);
    session.maskChanged.connect([this](const auto&...) { lesionAxes.set({}); });
    follow([this] { mixPalette(); }, labelLooksChanged, solo.changed, activeLabel.changed);
    follow([this] { sendOverwriteRule(); }, overwrite.changed, overwrittenLabel.changed);
    guide.step.changed.connect([this] {
        if (!guide.step()) preferences.guideSeen.set(true);
    });

    on(Action::ShowGuide, [this] { guide.start(); });
    on(Action::Learn, [this] { session.send(SetLearning{!session.learning().isOn()}); });
    on(Action::IncludeCrosshair, [this] { clickAtCrosshair(true); });
    on(Action::ExcludeCrosshair, [this] { clickAtCrosshair(false); });
    on(Action::Undo, [this] { session.send(Undo{}); });
    on(Action::Redo, [this] { session.send(Redo{}); });
    on(Action::Propose, [this] { session.send(Propose{}); });
    on(Action::NextUnsurePlace, [this] { goToNextUnsurePlace(); });
    on(Action::Alternative, [this] { session.send(Alternative{}); });
    on(Action::UpdateDerived, [this] {
        if (session.draft().outOfDate.empty()) return session.noticed("No derived structure is out of date.");
        session.send(UpdateDerived{});
    });
    on(Action::SmallerBrush, [this] { resizeBrush(1 / 1.2); });
    on(Action::LargerBrush, [this] { resizeBrush(1.2); });
    bindViewing();
    bindLabels();
}

void Workbench::bindViewing() {
    const auto toggles = [this](Action action, Setting<bool>& setting) {
        on(action, [&setting] { setting.set(!setting()); });
    };
    toggles(Action::HideLabels, labelsShown);
    toggles(Action::Solo, solo);
    toggles(Action::Invert, display.inverted);
    toggles(Action::Interpolate, display.smooth);
    toggles(Action::HideCrosshair, display.crosshairShown);
    toggles(Action::HideUnsurePlaces, display.unsurePlacesShown);
    toggles(Action::ShowVolume, display.volumeShown);
    toggles(Action::ShowMip, display.mipShown);
    on(Action::Straighten, [this] { display.reformat.set({}); });
    toggles(Action::HideFusion, display.fusionShown);
    on(Action::LessFusion, [this] { display.fadeFusion(-0.1); });
    on(Action::MoreFusion, [this] { display.fadeFusion(0.1); });
    on(Action::PreviousChannel, [this] { display.stepChannel(-1); });
    on(Action::NextChannel, [this] { display.stepChannel(1); });
    on(Action::NextLayout, [this] { display.nextArrangement(); });
    on(Action::AutomaticContrast, [this] { display.choosePreset(render::automaticContrast({}).name); });
    for (int index = 0; index < presetKeyCount; ++index)
        on(presetAction(index), [this, index] { display.choosePreset(index); });
}

void Workbench::bindLabels() {
    on(Action::PreviousLabel, [this] { stepLabel(-1); });
    on(Action::NextLabel, [this] { stepLabel(1); });
    on(Action::PickLabel, [this] { pickLabel(); });
    on(Action::JumpToLabel, [this] { jumpToLabel(); });
    on(Action::OutlineOnly, [this] { changeLook(activeLabel(), [](LabelLook& look) { look.filled = !look.filled; }); });
    on(Action::LessFill, [this] { fillOpacity.set(std::max(0.0, fillOpacity() - 0.125)); });
    on(Action::MoreFill, [this] { fillOpacity.set(std::min(1.0, fillOpacity() + 0.125)); });
}

bool Workbench::isPossible(Action action) const {
    const Needs needs = bindingFor(action).needs;
    return needs == Needs::Nothing || (needs == Needs::Case ? session.shown() != nullptr : session.study().has_value());
}

void Workbench::trigger(Action action) {
    if (isPossible(action)) actions_[action]();
}

void Workbench::resizeBrush(double factor) {
    brushDiameterMm.set(std::clamp(brushDiameterMm() * factor, smallestBrushMm, largestBrushMm));
}

ReadImage Workbench::imageToRead(bool fused) const {
    if (const std::optional<Fusion>& second = display.fusion(); fused && second)
        return {*second->image, second->channel, second->own != nullptr};
    return {session.shown()->image(), display.channel()};
}

IntensityRange Workbench::range() const {
    const auto [low, high] = std::minmax(rangeLow(), rangeHigh());
    return {static_cast<float>(low), static_cast<float>(high), toolImage().channel, toolImage().fused};
}

render::SlicePlane Workbench::geometryOf(render::Plane plane) const { return {plane, session.shown()->orientation()}; }

// The body's fill would tint the whole scan.
LabelLook Workbench::lookOf(LabelValue label) const {
    if (looks_.contains(label)) return looks_.at(label);
    const Label* known = findLabel(session.labels(), label);
    return {.filled = known == nullptr || known->roiType != "EXTERNAL"};
}

void Workbench::changeLook(LabelValue label, const std::function<void(LabelLook&)>& change) {
    const LabelLook before = lookOf(label);
    change(looks_[label] = before);
    if (looks_[label] != before) labelLooksChanged();
}

const Label* Workbench::labelToEdit() {
    const Label* label = findLabel(session.labels(), activeLabel());
    if (label == nullptr) {
        session.noticed("Name the structure first: type it under Labels and press Enter.");
        trigger(Action::AddLabel);
        return nullptr;
    }
    changeLook(label->value, [](LabelLook& look) { look.hidden = false; });
    labelsShown.set(true);
    return label;
}

std::vector<LabelValue> Workbench::labelsShownAt(VoxelIndex voxel) const {
    std::vector<LabelValue> here = session.shown()->layers().labelsAt(voxel);
    std::erase_if(here, [this](LabelValue label) { return !palette().shows(label); });
    return here;
}

// Again at the same place, it goes on to the next larger one.
void Workbench::pickLabel() {
    const std::vector<LabelValue> here = labelsShownAt(pointer().value_or(crosshair()));
    if (here.empty()) return session.noticed("Point at a label to pick it.");
    const auto active = std::ranges::find(here, activeLabel());
    activeLabel.set(active == here.end() || active + 1 == here.end() ? here.front() : active[1]);
}

void Workbench::clickAtCrosshair(bool include) {
    if (const Label* label = labelToEdit())
        session.send(AddPrompt{label->name, PromptKind::Click, {crosshair()}, include, toolImage().fused});
}

void Workbench::adoptCase() {
    const render::ShownCase& shown = *session.shown();
    const std::array<int, 3>& size = shown.orientation().uprightGrid().size;
    for (const std::string& warning : shown.image().warnings) session.noticed(warning);
    pointer.set({});
    lesionAxes.set({});
    visitedPlaces.set({});
    crosshair.set(shown.orientation().toFile(VoxelIndex{size[0] / 2, size[1] / 2, size[2] / 2}));
    suggestRange();
}

// Bone in a CT, where the range then carries over, and from 2.5 in SUV. Otherwise the brighter half of the usual
// window.
void Workbench::suggestRange() {
    if (!session.shown()) return;
    const auto [image, channel, fused] = toolImage();
    const bool ct = image.looksLikeCt();
    if (channel >= image.channels || (std::exchange(rangeIsHounsfield_, ct) && ct)) return;
    const double usual = render::automaticContrast(render::kindOf(image)).on(image, channel).level;
    rangeLow.set(ct ? 200 : (image.units == suvUnits ? 2.5 : usual));
    rangeHigh.set(ct ? std::max(3071.0F, image.max) : image.max);
}

void Workbench::adoptLabels() {
    const LabelScheme& labels = session.labels();
    const bool renamed =
        labels.size() > 1 && std::ranges::equal(labels, knownLabels_, {}, &Label::value, &Label::value) &&
        std::ranges::count_if(knownLabels_,
                              [&](const Label& old) { return findLabel(labels, old.value)->name != old.name; }) == 1;
    // In another study, a value may stand for another structure.
    for (const Label& old : std::exchange(knownLabels_, labels)) {
        if (renamed) break;
        if (!looks_.contains(old.value) && old.value != overwrittenLabel()) continue;
        const Label* same = findLabel(labels, old.value);
        if (same != nullptr && same->name == old.name) continue;
        looks_.erase(old.value);
        // Of the rules, the one that can harm no label takes its place.
        if (old.value == overwrittenLabel() && overwrite() == Overwrite::OneLabel) overwrite.set(Overwrite::None);
    }
    if (findLabel(labels, activeLabel()) == nullptr) activeLabel.set(labels.empty() ? 0 : labels.front().value);
    if (renamed) sendOverwriteRule();
    mixPalette();
}

void Workbench::mixPalette() {
    render::Palette mixed;
    for (const Label& label : session.labels()) {
        const LabelLook look = lookOf(label.value);
        if (solo() ? label.value == activeLabel() : !look.hidden)
            mixed.show(label.value, label.colour, look.opacity, look.filled);
    }
    palette.set(std::move(mixed));
    sendOverwriteRule();
}

void Workbench::sendOverwriteRule() {
    OverwriteRule rule{.mode = overwrite()};
    for (const Label& label : session.labels()) {
        if (!palette().shows(label.value)) rule.hidden.push_back(label.name);
        if (rule.mode == Overwrite::OneLabel && label.value == overwrittenLabel()) rule.label = label.name;
    }
    if (std::exchange(sentRule_, rule) != rule) session.send(SetOverwrite{rule});
}

void Workbench::stepLabel(int by) {
    const LabelScheme& labels = session.labels();
    if (labels.empty()) return;
    const auto index = std::ranges::find(labels, activeLabel(), &Label::value) - labels.begin();
    activeLabel.set(labels[(index + by + std::ssize(labels)) % std::ssize(labels)].value);
}

void Workbench::jumpToLabel() {
    if (const std::optional<VoxelIndex> voxel = voxelWithin(*session.shown(), activeLabel())) {
        crosshair.set(*voxel);
    } else {
        session.noticed("This label is not drawn in this case.");
    }
}

// Places drop out as they are mended, so a number would not say which is next.
void Workbench::goToNextUnsurePlace() {
    const std::vector<UnsurePlace>& places = session.unsurePlaces();
    if (places.empty()) return session.noticed("There is no unsure place to go to in this case.");
    std::vector<UnsurePlace> visited = visitedPlaces();
    auto next =
        std::ranges::find_if(places, [&](const UnsurePlace& place) { return std::ranges::count(visited, place) == 0; });
    if (next == places.end()) {
        visited.clear();
        next = places.begin();
    }
    visited.push_back(*next);
    crosshair.set(next->at);
    activeLabel.set(next->label);
    changeLook(next->label, [](LabelLook& look) { look.hidden = false; });
    visitedPlaces.set(std::move(visited));
}

// The window asks, and not the engine, since only the window can hold a submit back until the proposal is in sight.
void Workbench::proposeWithFirstModel() {
    if (std::exchange(couldPropose_, session.learning().canPropose) || !couldPropose_) return;
    if (guide.step() == Guide::Step::Click) return;  // The user is about to try a click on an empty case.
    const CaseSummary* open = session.summary();
    const DraftChanged& draft = session.draft();
    const bool untouched = open != nullptr && open->state == CaseState::New && !draft.canUndo && !draft.canRedo &&
                           draft.drawn.empty() && draft.absentIfEmpty.empty();
    if (untouched && session.stored() && session.activity().empty()) session.send(Propose{});
}

}  // namespace limn::ui
