#include "tests/bench/programs/soak/Annotator.h"

#include <QAbstractButton>
#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "ui/widgets/RowList.h"

namespace limn::ui {

Annotator::Annotator(MainWindow& window, Ledger& ledger, unsigned seed)
    : window_(window), bench_(window.bench()), ledger_(ledger), random_(seed) {
    Keymap keys = bench_.keys();
    keys.bind(Action::FillHoles, "F9");  // These have no key otherwise.
    keys.bind(Action::Combine, "F8");
    bench_.preferences.keys.set(keys);
    addTools();
    addOtherActs();
}

void Annotator::addTools() {
    acts_ = {
        {"click", 8, true, [this] { pointWith(Action::Click); }},
        {"scribble", 3, true, [this] { strokeWith(Action::Scribble); }},
        {"box", 3, true, [this] { strokeWith(Action::Box); }},
        {"lasso", 3, true, [this] { encircleWith(Action::Lasso); }},
        {"grow", 2, true, [this] { grow(); }},
        {"brush", 8, true, [this] { strokeWith(Action::Brush); }},
        {"eraser", 4, true, [this] { strokeWith(Action::Eraser); }},
        {"draw", 4, true, [this] { chance(0.5) ? encircleWith(Action::Draw) : drawPolygon(); }},
        {"threshold", 2, true, [this] { chance(0.7) ? pointWith(Action::Threshold) : apply(Action::Threshold); }},
        {"islands", 3, true, [this] { pointWith(Action::Islands); }},
        {"holes", 4, true, [this] { apply(Action::FillHoles); }, [this] { drawHole(); }},
        {"smooth", 3, true, [this] { apply(Action::Smooth); }},
        {"margin", 3, true, [this] { apply(Action::Margin); }},
        {"scissors", 3, true, [this] { encircleWith(Action::Scissors); }},
        {"between", 3, true, [this] { apply(Action::FillBetween); }, [this] { eraseSlice(); }},
        {"combine", 2, true, [this] { apply(Action::Combine); }},
        {"lesion", 2, true, [this] { pointWith(Action::Lesion); }},
        {"derive", 2, true, [this] { derive(); }},
        {"update derived", 2, true, [this] { press(Action::UpdateDerived); }, [this] { strokeWith(Action::Brush); }},
        {"propose", 3, true, [this] { press(Action::Propose); }}};
}

void Annotator::addOtherActs() {
    const auto add = [this](const char* name, double weight, std::function<void()> perform) {
        acts_.push_back({name, weight, false, std::move(perform)});
    };
    const auto anyOf = [this](const std::vector<Action>& actions) {
        return [this, actions] { press(actions[between(0, static_cast<int>(actions.size()) - 1)]); };
    };
    add("ruler", 1, [this] { strokeWith(Action::Ruler); });
    add("tilt", 1, [this] { encircleWith(Action::Turn); });
    add("straighten", 4, [this] { press(Action::Straighten); });
    add("key image", 0.3, [this] { press(Action::AddKeyImage); });
    add("pick a label", 1, [this] { press(Action::PickLabel); });
    add("side windows", 2, [this] { toggleSideWindow(); });
    add("3D", 3, [this] { workIn3d(); });
    add("undo", 4, [this] { press(Action::Undo, between(1, 8)); });
    add("redo", 2, [this] { press(Action::Redo, between(1, 8)); });
    add("remove a prompt", 1, [this] { clickInList("prompts", 0, 0); });
    add("choose a label", 4, anyOf({Action::NextLabel, Action::PreviousLabel}));
    add("add a label", 0.5, [this] { addLabel(); });
    add("lock", 1, [this] { toggleLock(); });
    add("scroll", 5, [this] {
        const Aim where = aim();
        sendWheel(where.view, where.at, between(-3, 3), chance(0.8) ? Qt::NoModifier : Qt::ControlModifier);
    });
    add("go to a label", 3, anyOf({Action::JumpToLabel, Action::JumpToLabel, Action::Fit}));
    add("layout", 2, anyOf({Action::NextLayout, Action::NextLayout, Action::Enlarge, Action::FoldTraining}));
    add("look", 2,
        anyOf({Action::Solo, Action::HideLabels, Action::OutlineOnly, Action::ShowVolume, Action::AutomaticContrast,
               Action::HideCrosshair, Action::ShowMip}));
    add("open a case", 4, [this] { openCase(); });
    add("skip", 1, [this] { press(Action::Skip); });
    add("submit", 1.5, [this] { submit(); });
    add("flag", 0.2, [this] { press(Action::Flag); });
    add("order", 0.2, [this] { sendClick(find(window_, "leastSureFirst"), {5, 5}); });
}

const Annotator::Act& Annotator::chooseAct() {
    std::vector<double> weights(acts_.size());
    std::ranges::transform(acts_, weights.begin(), &Act::weight);
    mark.reset();
    return acts_[std::discrete_distribution(weights.begin(), weights.end())(random_)];
}

void Annotator::press(Action action, int times) {
    const Trigger trigger = Trigger::parse(bench_.keys().words(action).section(' ', 0, 0));
    for (; times > 0; --times) sendKey(window_, trigger.key, trigger.modifiers);
}

void Annotator::submit() {
    const bool possible = bench_.session.acceptsEdits();
    press(Action::Submit);
    if (possible && bench_.session.changingCase()) ledger_.noteSubmit();
}

Annotator::Aim Annotator::aim() {
    std::vector<SliceView*> shown;
    for (const char* name : {"axial", "coronal", "sagittal", "beside"})
        if (auto& view = find<SliceView>(window_, name); view.isVisible()) shown.push_back(&view);
    if (shown.empty()) {
        press(Action::Enlarge);
        return aim();
    }
    SliceView& view = *shown[between(0, static_cast<int>(shown.size()) - 1)];
    const SliceFrame& frame = view.frame().value();
    const LabelMap& mask = bench_.session.shown()->mask();
    VoxelIndex voxel{};
    for (int tries = chance(0.7) ? 100 : 1; tries > 0; --tries) {
        voxel = frame.voxelAt(QPoint{between(0, view.width()), between(0, view.height())});
        if (mask.at(voxel) != 0) break;
    }
    // In an oblique view, the place where a voxel's centre is shown may lie in its neighbour, or outside the scan.
    // A view takes an event to be at the middle of its pixel.
    const QPointF at = frame.centreOf(voxel), pixel = at - QPointF(0.5, 0.5) / view.devicePixelRatio();
    return {view, pixel, frame.onImage(at) ? std::optional(frame.voxelAt(at)) : std::nullopt};
}

Annotator::Path Annotator::strokeFrom(const Aim& start) {
    const double pixelsPerMm = start.view.frame()->camera.pixelsPerMm();
    const QPointF heading = QPoint{between(-2, 2), between(-2, 2)};
    Path path{start.at};
    for (int left = between(2, 8); left > 0; --left)
        path.push_back(path.back() + (heading + QPoint{between(-1, 1), between(-1, 1)}) * pixelsPerMm);
    return path;
}

Annotator::Path Annotator::ringAround(QPointF centre, double radius) {
    Path path;
    for (int corner = 0, corners = between(4, 12); corner < corners; ++corner) {
        const double angle = 2 * std::numbers::pi * corner / corners;
        path.push_back(centre + QPointF(std::cos(angle), std::sin(angle)) * radius * between(70, 130) / 100);
    }
    return path;
}

Annotator::Path Annotator::ringAround(const Aim& centre) {
    return ringAround(centre.at, between(2, 8) * centre.view.frame()->camera.pixelsPerMm());
}

void Annotator::drag(QWidget& view, const Path& path, Qt::MouseButton button) {
    sendMouse(view, QEvent::MouseButtonPress, path.front(), button);
    for (const QPointF at : path) {
        sendMouse(view, QEvent::MouseMove, at, button);
        if (chance(0.3)) QApplication::processEvents();  // Answers arrive in the middle of a drag too.
    }
    sendMouse(view, QEvent::MouseButtonRelease, path.back(), button);
}

void Annotator::take(Action tool) {
    press(tool);
    if (bench_.tool() != tool) throw Error("A tool's key did not choose it.");
    for (const char* name : {"side", "cutLabels", "islandAction", "plane", "direction", "combineHow", "combineWith"})
        for (QComboBox* choice : window_.findChildren<QComboBox*>(name))
            if (choice->isVisible()) sendKey(*choice, chance(0.35) ? Qt::Key_Down : Qt::Key_Up);
    for (QAbstractButton* sphere : window_.findChildren<QAbstractButton*>("sphere"))
        if (sphere->isVisible() && chance(0.2)) sendClick(*sphere, {5, 5});
    if (tool == Action::Brush || tool == Action::Eraser)
        press(bench_.brushDiameterMm() > between(2, 12) ? Action::SmallerBrush : Action::LargerBrush);
}

void Annotator::pointWith(Action tool) {
    take(tool);
    const Aim where = aim();
    const Qt::MouseButton button = anyButton();
    if (tool == Action::Click && button == Qt::LeftButton && bench_.session.acceptsEdits() && where.voxel)
        mark = {*where.voxel, bench_.activeLabel()};
    sendClick(where.view, where.at, button);
}

void Annotator::strokeWith(Action tool) {
    take(tool);
    const Aim start = aim();
    const Qt::MouseButton button = anyButton();
    if ((tool == Action::Brush || tool == Action::Scribble) && button == Qt::LeftButton &&
        bench_.session.acceptsEdits() && start.voxel)
        mark = {*start.voxel, bench_.activeLabel()};
    drag(start.view, strokeFrom(start), button);
}

void Annotator::encircleWith(Action tool) {
    take(tool);
    const Aim centre = aim();
    const Path ring = ringAround(centre);
    drag(centre.view, ring, anyButton());
}

void Annotator::apply(Action tool) {
    take(tool);
    press(Action::Apply);
}

void Annotator::drawPolygon() {
    take(Action::Draw);
    const Aim centre = aim();
    for (const QPointF corner : ringAround(centre.at, between(40, 100))) sendClick(centre.view, corner);
    press(Action::Apply);
    press(Action::Cancel);  // What the window has refused would keep the case from being left.
}

void Annotator::drawHole() {
    take(Action::Draw);
    const Aim centre = aim();
    const double pixelsPerMm = centre.view.frame()->camera.pixelsPerMm();
    drag(centre.view, ringAround(centre.at, 8 * pixelsPerMm), Qt::LeftButton);
    drag(centre.view, ringAround(centre.at, 2 * pixelsPerMm), Qt::RightButton);
}

void Annotator::eraseSlice() {
    press(Action::JumpToLabel);
    take(Action::Draw);
    const Aim centre = aim();
    drag(centre.view, ringAround(centre.at, 200 * centre.view.frame()->camera.pixelsPerMm()), Qt::RightButton);
}

void Annotator::grow() {
    take(Action::Grow);
    for (const Qt::MouseButton button : {Qt::LeftButton, Qt::RightButton}) {
        const Aim start = aim();
        drag(start.view, strokeFrom(start), button);
    }
    press(Action::Apply);
    press(Action::Cancel);
}

void Annotator::derive() {
    const std::string source = bench_.session.labels().at(between(0, 1)).name;
    const double mm = between(1, 3);
    bench_.session.send(Derive{"Margin", {source}, {mm, mm, mm, mm, mm, mm}});
}

// They follow the edits for as long as they are open.
void Annotator::toggleSideWindow() {
    for (QDialog* open : window_.findChildren<QDialog*>())
        if (open->isVisible()) return open->reject();
    press(std::array{Action::Measure, Action::ShowHistory, Action::ShowSeries, Action::FindUptake}.at(between(0, 3)));
}

void Annotator::workIn3d() {
    QWidget& view = find(window_, "surfaces");
    if (!view.isVisible()) return;
    const Action tool = std::array{Action::Navigate, Action::Islands, Action::Scissors}.at(between(0, 2));
    take(tool);
    const QPointF at = view.rect().center() + QPoint{between(-60, 60), between(-60, 60)};
    drag(view, tool == Action::Islands ? Path{at} : ringAround(at, 50), Qt::LeftButton);
}

void Annotator::clickInList(const char* name, int row, std::optional<int> buttonFromRight) {
    auto& list = find<RowList>(window_, name);
    if (row >= list.count()) return;
    list.scrollTo(static_cast<QListView&>(list).model()->index(row, 0));
    const int buttons = static_cast<int>(list.rows()[row].buttons.size());
    if (buttonFromRight && *buttonFromRight >= buttons) return;
    const QRect place = buttonFromRight ? list.buttonRect(row, buttons - 1 - *buttonFromRight) : list.rowRect(row);
    sendClick(*list.viewport(), place.center());
}

// Mostly one of the first few, so that even a short run comes back to cases.
void Annotator::openCase() {
    const int last = static_cast<int>(bench_.session.cases().size()) - 1;
    clickInList("cases", between(0, chance(0.6) ? std::min(last, 11) : last));
}

// A lock that stayed for long would leave the tools little to do.
void Annotator::toggleLock() {
    const LabelScheme& labels = bench_.session.labels();
    const auto row = static_cast<int>(std::ranges::find_if(labels, &Label::locked) - labels.begin());
    if (row < std::ssize(labels)) return clickInList("labels", row, 0);
    if (chance(0.25)) clickInList("labels", between(0, row - 1), 0);
}

void Annotator::addLabel() {
    const std::size_t count = bench_.session.labels().size();
    if (count >= 6) return;
    press(Action::AddLabel);
    QWidget& field = find(window_, "newLabel");
    sendKey(field, Qt::Key_unknown, {}, QString("Label %1").arg(QChar::fromLatin1(static_cast<char>('A' + count))));
    sendKey(field, Qt::Key_Return);
}

}  // namespace limn::ui
