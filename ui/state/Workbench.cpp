#include "ui/state/Workbench.h"

#include <algorithm>
#include <utility>

namespace limn::ui {
namespace {

// The middle of the label's longest row, in the plane nearest to its middle. The middle itself may lie outside it.
std::optional<VoxelIndex> voxelWithin(const render::ShownCase& shown, LabelValue label) {
    const Box box = shown.extents().box(label);
    const Grid& grid = shown.mask().grid;
    for (int step = 0; step <= box.extent(2); ++step) {
        const int k = box.begin.k + box.extent(2) / 2 + (step % 2 == 0 ? step / 2 : -(step + 1) / 2);
        if (k < box.begin.k || k >= box.end.k) continue;
        std::vector<Span> longest;
        for (int j = box.begin.j; j < box.end.j; ++j) {
            forEachValue(shown.mask(), {k * grid.size[1] + j, box.begin.i, box.end.i}, [&](Span span, LabelValue held) {
                if (held != label || (!longest.empty() && span.length() < longest[0].length())) return;
                if (!longest.empty() && span.length() > longest[0].length()) longest.clear();
                longest.push_back(span);
            });
        }
        if (longest.empty()) continue;
        const Span span = longest[longest.size() / 2];
        VoxelIndex voxel = span.first(grid);
        voxel.i += span.length() / 2;
        return voxel;
    }
    return {};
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
    display.channel.changed.connect([this] { suggestRange(); });
    follow([this] { mixPalette(); }, labelLooksChanged, solo.changed, activeLabel.changed);
    follow([this] { sendOverwriteRule(); }, overwrite.changed, overwrittenLabel.changed);

    on(Action::Undo, [this] { session.send(Undo{}); });
    on(Action::Redo, [this] { session.send(Redo{}); });
    on(Action::Propose, [this] { session.send(Propose{}); });
    on(Action::NextUnsurePlace, [this] { goToNextUnsurePlace(); });
    on(Action::Alternative, [this] { session.send(Alternative{}); });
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

IntensityRange Workbench::range() const {
    const auto [low, high] = std::minmax(rangeLow(), rangeHigh());
    return {static_cast<float>(low), static_cast<float>(high), display.channel()};
}

render::SlicePlane Workbench::geometryOf(render::Plane plane) const { return {plane, session.shown()->orientation()}; }

LabelLook Workbench::lookOf(LabelValue label) const { return looks_.contains(label) ? looks_.at(label) : LabelLook{}; }

void Workbench::changeLook(LabelValue label, const std::function<void(LabelLook&)>& change) {
    const LabelLook before = lookOf(label);
    change(looks_[label]);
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

void Workbench::adoptCase() {
    const render::ShownCase& shown = *session.shown();
    const std::array<int, 3>& size = shown.orientation().uprightGrid().size;
    for (const std::string& warning : shown.image().warnings) session.noticed(warning);
    pointer.set({});
    rulers.set({});
    visitedPlaces.set({});
    crosshair.set(shown.orientation().toFile(VoxelIndex{size[0] / 2, size[1] / 2, size[2] / 2}));
    suggestRange();
}

// Bone in a CT, where the range then carries over. Otherwise the brighter half of the scan's usual window.
void Workbench::suggestRange() {
    const Image& image = session.shown()->image();
    const bool ct = image.looksLikeCt();
    if (std::exchange(rangeIsHounsfield_, ct) && ct) return;
    rangeLow.set(ct ? 200 : render::automaticContrast(render::kindOf(image)).on(image, display.channel()).level);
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
    const CaseSummary* open = session.summary();
    const DraftChanged& draft = session.draft();
    const bool untouched = open != nullptr && open->state == CaseState::New && !draft.canUndo && !draft.canRedo &&
                           draft.drawn.empty() && draft.absentIfEmpty.empty();
    if (untouched && session.stored() && session.activity().empty()) session.send(Propose{});
}

}  // namespace limn::ui
