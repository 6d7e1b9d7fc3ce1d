#include "ui/views/SliceView.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>
#include <future>
#include <utility>

#include "ui/drawing/Annotations.h"
#include "ui/drawing/SliceMarks.h"

namespace limn::ui {

SliceView::SliceView(Workbench& bench, Toolbox& toolbox, View view, QWidget* parent)
    : SceneWidget(parent), bench_(bench), toolbox_(toolbox), view_(view) {
    Session& session = bench.session;
    Display& display = bench.display;
    session.caseOpened.connect([this] { adoptCase(); });
    if (view == View::Beside) display.arrangement.changed.connect([this] { adoptCase(); });
    session.maskChanged.connect([this](const Box& box, const auto& /*labels*/) {
        if (frame_ && frame_->geometry.cuts(box, frame_->slice)) invalidateLabels();
    });
    display.reformat.changed.connect([this] { followReformat(); });
    bench.crosshair.changed.connect([this] { followCrosshair(); });
    follow([this] { invalidateImage(); }, display.channel.changed, display.fusion.changed, display.fusionShown.changed,
           display.arrangement.changed);
    follow([this] { invalidateLabels(); }, bench.palette.changed, bench.labelsShown.changed);
    follow([this] { invalidateScene(); }, display.contrast.changed, display.inverted.changed, display.smooth.changed,
           display.fusionLook.changed, bench.fillOpacity.changed);
    follow([this] { followTool(); }, bench.tool.changed, bench.onlyInRange.changed, bench.rangeLow.changed,
           bench.rangeHigh.changed, bench.toolsReadFused.changed);
    follow([this] { invalidateMarks(); }, session.promptsChanged, bench.activeLabel.changed,
           bench.brushDiameterMm.changed, bench.lesionAxes.changed, session.markups.changed,
           display.crosshairShown.changed, bench.solo.changed, toolbox.marksChanged, session.unsurePlaces.changed,
           display.unsurePlacesShown.changed);
    session.progressed.connect([this] {
        const bool changing = bench_.session.changingCase();
        if (std::exchange(dimmed_, changing) != changing) invalidateMarks();
    });

    bench.on(Action::Fit, [this] { moveCamera([](SliceFrame& f) { f.camera.fit(f.geometry.sizeMm()); }); });
    bench.on(Action::Centre, [this] {
        moveCamera([this](SliceFrame& f) { f.camera.centreOn(f.geometry.centreOf(bench_.crosshair())); });
    });
}

void SliceView::adoptCase() {
    if (!bench_.session.shown()) return;
    const View shown = view_ == View::Beside ? std::min(bench_.display.arrangement().main, View::Axial) : view_;
    const auto plane = static_cast<render::Plane>(shown);
    SliceFrame& frame = frame_.emplace(
        plane, render::SlicePlane(plane, bench_.session.shown()->orientation(), bench_.display.reformat()));
    frame.camera.resize(viewSize());
    frame.camera.fit(frame.geometry.sizeMm());
    frame.slice = frame.geometry.sliceOf(bench_.crosshair());
    scrolled_.reset();
    invalidateImage();
}

void SliceView::followReformat() {
    const auto shown = bench_.session.shown();
    if (!frame_ || !shown->image().grid.contains(bench_.crosshair())) return;
    const render::SlicePlane next(frame_->plane, shown->orientation(), bench_.display.reformat());
    const QPointF held = frame_->centreOf(bench_.crosshair());
    frame_->camera.refit(next.sizeMm(), next.centreOf(bench_.crosshair()), {held.x(), held.y()});
    frame_->geometry = next;
    frame_->slice = next.sliceOf(bench_.crosshair());
    scrolled_.reset();
    invalidateImage();
}

void SliceView::followTool() {
    const Tool& tool = toolbox_.current();
    setCursor(tool.edits() ? Qt::CrossCursor : Qt::ArrowCursor);
    if (std::exchange(tinted_, tool.usesRange()) || tool.usesRange()) invalidateScene();
    invalidateMarks();
}

void SliceView::followCrosshair() {
    if (!frame_) return;
    const VoxelIndex voxel = bench_.crosshair();
    const bool staysInSlice = frame_->shows(voxel) || (scrolled_ && scrolled_->second == voxel);
    const int slice = staysInSlice ? frame_->slice : frame_->geometry.sliceOf(voxel);
    if (std::exchange(frame_->slice, slice) != slice) invalidateImage();
    invalidateMarks();
    // A view that is zoomed in goes along, unless the user is working in it.
    const render::SlicePoint place = frame_->geometry.centreOf(voxel);
    const bool jumped = std::exchange(crosshairPlace_, place) != place;
    if (jumped && !hover_ && isVisible() && !QRectF(rect()).contains(frame_->pixelOf(place)))
        moveCamera([place](SliceFrame& f) { f.camera.centreOn(place); });
}

void SliceView::invalidateImage() {
    imageStale_ = true;
    invalidateLabels();
}

void SliceView::invalidateLabels() {
    labelsStale_ = true;
    invalidateScene();
}

void SliceView::moveCamera(const std::function<void(SliceFrame&)>& move) {
    if (!frame_) return;
    move(*frame_);
    invalidateScene();
    cameraMoved();
}

void SliceView::followCamera(const SliceView& other) {
    if (!frame_ || !other.frame_ || other.frame_->plane != frame_->plane) return;
    frame_->camera = other.frame_->camera;
    frame_->camera.resize(viewSize());
    invalidateScene();
}

render::ViewPoint SliceView::viewSize() const { return {static_cast<double>(width()), static_cast<double>(height())}; }

const Fusion* SliceView::shownAlone() const {
    const std::optional<Fusion>& fusion = bench_.display.fusion();
    return view_ == View::Beside && fusion ? &*fusion : nullptr;
}

bool SliceView::fuses() const {
    return bench_.display.fusionShown() && bench_.display.arrangement().layout != Layout::SideBySide;
}

render::SliceLook SliceView::look() const {
    const Display& display = bench_.display;
    render::SliceLook chosen{.contrast = shownAlone() != nullptr ? display.fusionLook().contrast : display.contrast(),
                             .fillOpacity = bench_.fillOpacity(),
                             .outlinePixels = 1.3,
                             .smooth = display.smooth(),
                             .inverted = display.inverted(),
                             .fusion = display.fusionLook()};
    if (toolbox_.current().usesRange() && shownAlone() == nullptr)
        chosen.highlight = {bench_.range().low, bench_.range().high, {0xff, 0x4f, 0xd8}, bench_.toolsReadFused()};
    return chosen;
}

void SliceView::drawScene(QImage& scene) {
    if (!frame_) return scene.fill(Qt::black);
    const render::ShownCase& shown = *bench_.session.shown();
    const Display& display = bench_.display;
    const Fusion* alone = shownAlone();
    const render::SlicePlane& geometry = frame_->geometry;
    std::future<void> image;
    if (std::exchange(imageStale_, false)) {
        // Across a file's rows each voxel is a wait for memory, and two threads wait side by side.
        image = std::async(geometry.fileAxis() == 0 ? std::launch::async : std::launch::deferred, [&] {
            scene_.setImage(alone != nullptr ? *alone->image : shown.image(),
                            alone != nullptr ? alone->channel : display.channel(), geometry, frame_->slice);
        });
        const Fusion fused = fuses() ? display.fusion().value_or(Fusion{}) : Fusion{};
        scene_.setFused(fused.image.get(), fused.channel, geometry, frame_->slice);
    }
    // With no second image, the view beside shows the first one bare.
    const bool labelled = bench_.labelsShown() && (view_ != View::Beside || alone != nullptr);
    if (std::exchange(labelsStale_, false))
        scene_.setLabels(shown.layers(), labelled ? bench_.palette() : render::Palette(), geometry, frame_->slice);
    if (image.valid()) image.get();
    scene_.draw(geometry, frame_->camera, look(), scene.width(), scene.height(), pixelsOf(scene));
}

void SliceView::paintMarks(QPainter& painter) {
    if (!frame_) return;
    const Image& image = bench_.session.shown()->image();
    const QString channel = image.channels > 1 ? channelName(image, bench_.display.channel()) : QString();
    const QString beside = shownAlone() != nullptr ? shownAlone()->name : "Without labels";
    paintSliceMarks(painter, *frame_, bench_, view_ == View::Beside ? beside : channel, look().contrast);
    const render::SliceLook seen = look();
    const std::optional<Fusion>& fusion = bench_.display.fusion();
    const QRectF within = QRectF(rect()).adjusted(8, 6, -8, -6);
    if (const Image& grey = shownAlone() != nullptr ? *shownAlone()->image : image; fuses() && fusion)
        paintColourBar(painter, within, seen.fusion, false, toQt(fusion->image->shownUnits()));
    else if (isPet(grey))
        paintColourBar(painter, within, {.contrast = seen.contrast, .hot = false}, seen.inverted, toQt(grey.units));
    paintUnsurePlaces(painter, *frame_, bench_);
    paintPrompts(painter, *frame_, bench_);
    toolbox_.current().paint(painter, *frame_, hover_);
    if (dimmed_) painter.fillRect(rect(), QColor(0, 0, 0, 150));
}

void SliceView::nudge(int columns, int rows) {
    if (!frame_) return;
    const render::SlicePlane& geometry = frame_->geometry;
    const render::SlicePoint from = geometry.centreOf(bench_.crosshair()), step = geometry.voxelMm();
    bench_.crosshair.set(geometry.nearestVoxel({from.x + columns * step.x, from.y + rows * step.y}, frame_->slice));
}

void SliceView::scroll(int slices) {
    if (!frame_ || toolbox_.dragging()) return;
    const render::SlicePlane& geometry = frame_->geometry;
    const bool goesOn = scrolled_ && scrolled_->second == bench_.crosshair();
    const render::SlicePoint place = goesOn ? scrolled_->first : geometry.centreOf(bench_.crosshair());
    const int slice = std::clamp(frame_->slice + slices, 0, geometry.slices() - 1);
    if (std::exchange(frame_->slice, slice) != slice) invalidateImage();
    scrolled_ = {place, geometry.nearestVoxel(place, slice)};
    bench_.crosshair.set(scrolled_->second);
    if (hover_) hoverAt(hover_);
}

KeyImage SliceView::keyImage() const {
    const Display& display = bench_.display;
    const auto ends = [](render::Contrast contrast) { return std::array{contrast.black(), contrast.white()}; };
    const double fieldMm = std::min(width(), height()) / frame_->camera.pixelsPerMm();
    const render::SlicePoint whole = frame_->geometry.sizeMm();
    const bool isZoomed = std::min(width() / whole.x, height() / whole.y) < frame_->camera.pixelsPerMm() / 1.05;
    return {.plane = static_cast<int>(frame_->plane),
            .through = isZoomed ? frame_->voxelAt(QRectF(rect()).center()) : bench_.crosshair(),
            .reformat = display.reformat(),
            .fieldMm = isZoomed ? fieldMm : 0,
            .channel = display.channel(),
            .window = ends(display.contrast()),
            .fusedWindow = display.fusion() ? std::optional(ends(display.fusionLook().contrast)) : std::nullopt,
            .showsFused = fuses()};
}

void SliceView::removePromptUnderPointer() {
    if (!frame_ || !hover_) return;
    if (const auto prompt = promptAt(*frame_, bench_, *hover_)) bench_.session.send(RemovePrompt{*prompt});
}

void SliceView::hoverAt(std::optional<QPointF> at) {
    hover_ = at;
    const bool onImage = frame_ && at && frame_->onImage(*at);
    bench_.pointer.set(onImage ? std::optional(frame_->voxelAt(*at)) : std::nullopt);
    if (toolbox_.current().followsPointer() || toolbox_.dragging()) invalidateMarks();
}

// The middle of the pixel that the mouse is on.
QPointF SliceView::placeOf(const QSinglePointEvent& event) const {
    return event.position() + QPointF(0.5, 0.5) / devicePixelRatio();
}

std::optional<Action> SliceView::actionOf(Motion motion, const QSinglePointEvent& event) const {
    const std::optional<Action> action =
        bench_.keys().actionFor(motion, event.button(), event.modifiers(), bench_.tool() == Action::Navigate);
    if (bench_.tool() != Action::PanAndZoom) return action;
    if (action == Action::UseTool) return Action::Pan;
    return action == Action::UseToolInversely ? Action::Zoom : action;
}

void SliceView::resizeEvent(QResizeEvent* /*event*/) {
    if (frame_) frame_->camera.resize(viewSize());
    invalidateScene();
}

void SliceView::mousePressEvent(QMouseEvent* event) {
    window()->setFocus();
    if (!frame_) return;
    endDrag();  // Quick clicks with two buttons overlap.
    const QPointF at = placeOf(*event);
    hoverAt(at);
    if (const std::optional<Action> clicked = actionOf(Motion::Click, *event)) return bench_.trigger(*clicked);
    const std::optional<Action> action = actionOf(Motion::Drag, *event);
    if (!action) return;
    drag_ = Drag{*action, event->button(), at, at};
    if (action == Action::MoveCrosshair) bench_.crosshair.set(frame_->voxelAt(at));
    if (action == Action::UseTool || action == Action::UseToolInversely)
        toolbox_.press({*frame_, at, action == Action::UseToolInversely});
    invalidateMarks();
}

void SliceView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (const std::optional<Action> action = actionOf(Motion::DoubleClick, *event)) {
        bench_.trigger(*action);
    } else {
        mousePressEvent(event);
    }
}

void SliceView::mouseMoveEvent(QMouseEvent* event) {
    if (!frame_) return;
    if (drag_ && !event->buttons().testFlag(drag_->button)) endDrag();  // The release went to another window.
    const QPointF at = placeOf(*event);
    const QPointF by = drag_ ? at - std::exchange(drag_->last, at) : QPointF();
    const std::optional<Action> action = drag_ ? drag_->action : actionOf(Motion::Move, *event);
    if (action == Action::MoveCrosshair) {
        bench_.crosshair.set(frame_->voxelAt(at));
    } else if (action == Action::Pan) {
        moveCamera([&](SliceFrame& f) { f.camera.pan({by.x(), by.y()}); });
    } else if (action == Action::Zoom) {
        moveCamera([&](SliceFrame& f) { f.camera.zoom(std::exp(-by.y() / 120), {drag_->from.x(), drag_->from.y()}); });
    } else if (drag_) {
        toolbox_.drag({*frame_, at, action == Action::UseToolInversely});
    }
    hoverAt(at);
}

void SliceView::mouseReleaseEvent(QMouseEvent* event) {
    if (drag_ && drag_->button == event->button()) endDrag();
}

void SliceView::endDrag() {
    drag_.reset();
    toolbox_.release();
    invalidateMarks();
}

void SliceView::wheelEvent(QWheelEvent* event) {
    // Some systems turn Shift or Alt and the wheel into sideways scrolling.
    const bool shifted = event->modifiers().testAnyFlags(Qt::ShiftModifier | Qt::AltModifier);
    const int eighths = event->angleDelta().y() + (shifted ? event->angleDelta().x() : 0);
    const double factor = std::pow(1.2, static_cast<double>(eighths) / wheelNotch);
    const QPointF at = placeOf(*event);
    const std::optional<Action> action = actionOf(Motion::Wheel, *event);
    if (action == Action::Zoom) {
        // Scissors cut through the view as it was when the drag began.
        if (toolbox_.dragging() && toolbox_.current().takesOutlines()) return;
        moveCamera([&](SliceFrame& f) { f.camera.zoom(factor, {at.x(), at.y()}); });
    } else if (action == Action::ResizeBrush && !toolbox_.dragging()) {
        bench_.resizeBrush(factor);
    } else if (action == Action::Scroll) {
        wheelEighths_ += eighths;
        scroll(wheelEighths_ / wheelNotch);
        wheelEighths_ %= wheelNotch;
    }
}

void SliceView::leaveEvent(QEvent* /*event*/) { hoverAt({}); }

}  // namespace limn::ui
