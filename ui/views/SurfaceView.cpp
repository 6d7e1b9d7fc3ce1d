#include "ui/views/SurfaceView.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>
#include <utility>

#include "render/Viewport.h"
#include "ui/theme/Theme.h"

namespace limn::ui {
namespace {

void paintAxes(QPainter& painter, const render::OrbitCamera& camera) {
    struct End {
        QPointF along;
        double nearness;
        QChar letter;
    };
    std::vector<End> ends;
    const QString letters = "LRPASI";
    for (int axis = 0; axis < 3; ++axis) {
        for (const double sign : {1.0, -1.0})
            ends.push_back({sign * QPointF(camera.right()[axis], -camera.up()[axis]),
                            sign * camera.towardsViewer()[axis], letters[std::ssize(ends)]});
    }
    std::ranges::sort(ends, {}, &End::nearness);

    const QPointF centre(40, camera.viewSize().y - 40);
    painter.setFont(theme::font(10, true));
    for (const End& end : ends) {
        const QPointF tip = centre + 24 * end.along;
        painter.setPen(QPen(theme::faint, 1));
        painter.drawLine(centre, tip);
        painter.setBrush(theme::raised);
        painter.drawEllipse(tip, 8, 8);
        painter.setPen(end.nearness < -0.1 ? theme::faint : theme::text);
        painter.drawText(QRectF(tip - QPointF(8, 8), QSizeF(16, 16)), Qt::AlignCenter, end.letter);
    }
}

void paintCrosshair(QPainter& painter, render::ViewPoint place) {
    const QPointF at(place.x, place.y);
    for (const QPen& pen : {QPen(QColor(0, 0, 0, 130), 3), QPen(theme::text, 1)}) {
        painter.setPen(pen);
        for (const QPointF arm : {QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)})
            painter.drawLine(at + 3 * arm, at + 7 * arm);
    }
}

Projection projectionOf(const render::OrbitCamera& camera) {
    const render::ViewPoint o = camera.toView({}), x = camera.toView({1, 0, 0});
    const render::ViewPoint y = camera.toView({0, 1, 0}), z = camera.toView({0, 0, 1});
    return {x.x - o.x, y.x - o.x, z.x - o.x, o.x, x.y - o.y, y.y - o.y, z.y - o.y, o.y, 0, 0, 0, 0, 0, 0, 0, 1};
}

}  // namespace

SurfaceView::SurfaceView(Workbench& bench, Toolbox& toolbox, QWidget* parent)
    : SceneWidget(parent),
      bench_(bench),
      toolbox_(toolbox),
      canDraw_(render::Viewport::hasOpenGl()),
      meshWorker_([this](render::MeshWorker::Result built) {
          QMetaObject::invokeMethod(this, [this, result = std::move(built)] { receive(result); }, Qt::QueuedConnection);
      }),
      sceneWorker_([this](render::SceneWorker::Picture drawn) {
          const auto adopt = [this](const render::SceneWorker::Picture& picture) {
              if (picture.number > picture_.number) picture_ = picture;
              invalidateScene();
          };
          QMetaObject::invokeMethod(
              this, [adopt, picture = std::move(drawn)] { adopt(picture); }, Qt::QueuedConnection);
      }) {
    // The slices come first: surfaces wait for a pause in the edits.
    pause_.setSingleShot(true);
    pause_.setInterval(120);
    pause_.callOnTimeout([this] { requestMeshes(); });

    Display& display = bench.display;
    bench.session.caseOpened.connect([this] { adoptCase(); });
    bench.session.maskChanged.connect([this](const Box& /*box*/, const auto& labels) { rebuild(labels); });
    follow([this] { reframe(); }, bench.palette.changed, display.volumeShown.changed);
    follow([this] { invalidateMarks(); }, bench.crosshair.changed, display.crosshairShown.changed);
    follow(
        [this] {
            if (volume()) redraw();
        },
        display.contrast.changed, display.channel.changed);
    follow([this] { setCursor(toolbox_.current().takesOutlines() ? Qt::CrossCursor : Qt::ArrowCursor); },
           bench.tool.changed);
    toolbox.dropped.connect([this] { outline_.clear(); });

    bench.on(Action::Fit, [this] {
        framedByUser_ = false;
        camera_.lookFrom(0, 0);
        reframe();
    });
    bench.on(Action::LookFromFront, [this] { lookFrom(0, 0); });
    bench.on(Action::LookFromLeft, [this] { lookFrom(90, 0); });
    bench.on(Action::LookFromAbove, [this] { lookFrom(0, 90); });
}

void SurfaceView::adoptCase() {
    meshes_.clear();
    touched_.clear();
    outline_.clear();
    framedByUser_ = meshing_ = false;
    picture_ = {.number = requested_};  // What is still being drawn is of the case before.
    invalidateScene();
    rebuild(bench_.session.shown()->extents().values());
    reframe();
}

void SurfaceView::rebuild(const std::vector<LabelValue>& labels) {
    touched_.insert(labels.begin(), labels.end());
    pause_.start();
}

void SurfaceView::requestMeshes() {
    if (touched_.empty() || !isVisible() || !canDraw_) return;
    meshWorker_.request(bench_.session.shown(), {touched_.begin(), touched_.end()});
    touched_.clear();
    meshing_ = true;
}

void SurfaceView::receive(const render::MeshWorker::Result& result) {
    if (result.shown.lock() != bench_.session.shown()) return;
    meshes_.erase(result.label);
    if (result.mesh) meshes_[result.label] = result.mesh;
    meshing_ = !result.last;
    if (result.last) reframe();
}

std::optional<render::VolumeLook> SurfaceView::volume() const {
    const auto shown = bench_.session.shown();
    const Display& display = bench_.display;
    if (!shown || !display.volumeShown()) return {};
    return render::VolumeLook{shown, display.channel(), render::volumeRampFor(shown->image(), display.contrast())};
}

void SurfaceView::reframe() {
    if (const auto shown = bench_.session.shown(); shown && !framedByUser_) {
        const Grid& grid = shown->image().grid;
        std::vector<WorldPoint> corners = render::cornersOf(volume() ? grid.bounds() : Box{}, grid);
        for (const auto& [label, mesh] : meshes_)
            if (bench_.palette().shows(label))
                std::ranges::copy(render::cornersOf(shown->extents().box(label), grid), std::back_inserter(corners));
        camera_.frame(corners);
    }
    redraw();
}

void SurfaceView::redraw() {
    if (!isVisible() || !bench_.session.shown() || !canDraw_) return;
    invalidateMarks();
    camera_.resize({static_cast<double>(width()), static_cast<double>(height())});
    if (meshes_.empty() && !volume()) {
        picture_ = {.number = requested_};
        invalidateScene();
        return;
    }
    constexpr double mostWhileMoving = 250'000;
    const double pixelsEach = moving_ ? std::sqrt(mostWhileMoving / (width() * height())) : devicePixelRatio();
    const QSize pixels = size() * std::min(pixelsEach, devicePixelRatio());
    sceneWorker_.request(
        {++requested_, pixels.width(), pixels.height(), {camera_, meshes_, bench_.palette(), volume(), moving_}});
}

// From the opposite side, if that is where it looks from already.
void SurfaceView::lookFrom(double azimuth, double elevation) {
    const render::OrbitCamera::Direction before = camera_.towardsViewer();
    camera_.lookFrom(azimuth, elevation);
    if (camera_.towardsViewer() == before) camera_.lookFrom(elevation == 0 ? azimuth + 180 : azimuth, -elevation);
    redraw();
}

void SurfaceView::pickAt(QPointF at) {
    const auto shown = bench_.session.shown();
    if (!shown || picture_.pixels.empty()) return;
    const std::optional<render::VolumeLook> scan = volume();
    const Grid& grid = shown->image().grid;
    const auto solid = [&](VoxelIndex voxel) {
        return !bench_.labelsShownAt(voxel).empty() ||
               (scan && shown->image().channel(scan->channel)[grid.offsetOf(voxel)] >= scan->ramp.level);
    };
    const std::optional<VoxelIndex> voxel = render::pick(grid, picture_.camera, {at.x(), at.y()}, solid);
    if (!voxel) return;
    bench_.crosshair.set(*voxel);
    toolbox_.current().pick(*voxel);
}

void SurfaceView::drawScene(QImage& scene) {
    scene.fill(Qt::black);
    if (picture_.pixels.empty()) return;
    const QImage drawn(reinterpret_cast<const uchar*>(picture_.pixels.data()), picture_.width, picture_.height,
                       QImage::Format_RGB32);
    QRect place({}, drawn.size().scaled(scene.size(), Qt::KeepAspectRatio));
    place.moveCenter(scene.rect().center());
    QPainter painter(&scene);
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.drawImage(place, drawn);
}

void SurfaceView::paintMarks(QPainter& painter) {
    const auto shown = bench_.session.shown();
    if (!shown) return;
    painter.setFont(theme::font(12, true));
    paintCaption(painter, QRectF(rect()).adjusted(8, 6, 0, 0), Qt::AlignLeft | Qt::AlignTop, "3D", theme::accent);
    if (picture_.pixels.empty()) {
        const bool nothing = shown->extents().values().empty() && !volume();
        painter.setFont(theme::font(13));
        painter.setPen(theme::muted);
        const char* waiting = nothing ? "What you outline appears here" : "Drawing…";
        painter.drawText(rect().adjusted(24, 0, -24, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         canDraw_ ? waiting : render::Viewport::withoutOpenGl);
        return;
    }
    paintAxes(painter, camera_);
    if (bench_.display.crosshairShown())
        paintCrosshair(painter, picture_.camera.toView(shown->image().grid.pointAt(bench_.crosshair())));
    paintOutline(painter, outline_, theme::warning);
}

void SurfaceView::showEvent(QShowEvent* /*event*/) {
    requestMeshes();
    redraw();
}

void SurfaceView::resizeEvent(QResizeEvent* /*event*/) { redraw(); }

void SurfaceView::mousePressEvent(QMouseEvent* event) {
    window()->setFocus();
    pressedAt_ = last_ = event->position();
    const bool plainLeft = event->button() == Qt::LeftButton && event->modifiers() == Qt::NoModifier;
    outline_.clear();
    if (plainLeft && toolbox_.current().takesOutlines() && !picture_.pixels.empty()) outline_ << last_;
}

void SurfaceView::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    pressedAt_ = {-100, -100};  // The view moves away, so its release picks nothing.
    if (bench_.tool() != Action::Islands) bench_.trigger(Action::Enlarge);  // Its first click has made an edit.
}

void SurfaceView::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons() == Qt::NoButton) return;
    if (!outline_.empty()) {
        outline_ << event->position();
        invalidateMarks();
        return;
    }
    if (!moving_ && (event->position() - pressedAt_).manhattanLength() < 4) return;
    const QPointF by = event->position() - std::exchange(last_, event->position());
    const Qt::MouseButton turns = toolbox_.current().takesOutlines() ? Qt::RightButton : Qt::LeftButton;
    if (event->buttons() == turns && event->modifiers() == Qt::NoModifier) {
        camera_.orbit(-by.x() / 2, by.y() / 2);
    } else if (event->buttons() == Qt::RightButton) {
        camera_.zoom(std::exp(-by.y() / 120));
        framedByUser_ = true;
    } else {
        camera_.pan({by.x(), by.y()});
        framedByUser_ = true;
    }
    moving_ = true;
    redraw();
}

// Outlines and picks go by the picture's camera, which is what the user saw.
void SurfaceView::mouseReleaseEvent(QMouseEvent* event) {
    if (!outline_.empty()) {
        framedByUser_ = true;  // What is left stays where it is.
        toolbox_.current().outline(projectionOf(picture_.camera), std::exchange(outline_, {}));
        invalidateMarks();
    } else if (std::exchange(moving_, false)) {
        redraw();
    } else if (event->button() == Qt::LeftButton && (event->position() - pressedAt_).manhattanLength() < 4) {
        pickAt(event->position());
    }
}

void SurfaceView::wheelEvent(QWheelEvent* event) {
    if (!outline_.empty()) return;
    camera_.zoom(std::pow(1.15, static_cast<double>(event->angleDelta().y()) / wheelNotch));
    framedByUser_ = true;
    redraw();
}

}  // namespace limn::ui
