#include "ui/views/MipView.h"

#include <QMouseEvent>
#include <QPainter>
#include <numbers>

#include "ui/drawing/Annotations.h"
#include "ui/theme/Theme.h"

namespace limn::ui {

MipView::MipView(Workbench& bench, Toolbox& toolbox, QWidget* parent)
    : SceneWidget(parent), bench_(bench), toolbox_(toolbox) {
    Display& display = bench.display;
    follow([this] { adoptImage(); }, bench.session.caseOpened, display.fusion.changed, display.channel.changed);
    follow(
        [this] {
            pictures_.clear();
            invalidateScene();
        },
        display.contrast.changed, display.fusionLook.changed);
    follow([this] { invalidateMarks(); }, bench.crosshair.changed, display.crosshairShown.changed);
    turning_.setInterval(125);
    turning_.callOnTimeout([this] {
        if (!isVisible()) turning_.stop();
        if (mip_ && !underMouse() && bench_.session.idle()) turn(1);
    });
}

void MipView::adoptImage() {
    mip_.reset();
    pictures_.clear();
    angle_ = 0;
    const int request = ++requests_;
    invalidateScene();
    const auto shown = bench_.session.shown();
    if (!shown || !isVisible()) return;
    const Fusion fusion = bench_.display.petIsFused() ? bench_.display.fusion().value_or(Fusion{}) : Fusion{};
    const std::shared_ptr<const Image> image =
        fusion.own ? fusion.own : std::shared_ptr<const Image>(shown, &shown->image());
    thread_.post([this, request, image, channel = std::min(bench_.petImage().channel, image->channels - 1)] {
        const auto adopt = [this, request, made = std::make_shared<const render::Mip>(*image, channel)] {
            if (request == requests_) mip_ = made;
            invalidateScene();
        };
        QMetaObject::invokeMethod(this, adopt, Qt::QueuedConnection);
    });
}

void MipView::turn(int steps) {
    angle_ = (angle_ + steps % anglesInATurn + anglesInATurn) % anglesInATurn;
    invalidateScene();
}

double MipView::radians() const { return 2 * std::numbers::pi * angle_ / anglesInATurn; }

render::Contrast MipView::contrast() const {
    return bench_.display.petIsFused() ? bench_.display.fusionLook().contrast : bench_.display.contrast();
}

QRectF MipView::pictureRect() const {
    QRectF place({}, QSizeF(mip_->sizeMm().x, mip_->sizeMm().y).scaled(size(), Qt::KeepAspectRatio));
    place.moveCenter(QRectF(rect()).center());
    return place;
}

std::optional<QPointF> MipView::placeOf(VoxelIndex voxel) const {
    if (!mip_) return std::nullopt;
    const auto [x, y, z] = bench_.session.shown()->image().grid.pointAt(voxel);
    const render::SlicePoint at = mip_->pointOf(radians(), {x, y, z});
    return pictureRect().topLeft() + QPointF(at.x, at.y) * pictureRect().width() / mip_->sizeMm().x;
}

void MipView::drawScene(QImage& scene) {
    scene.fill(mip_ ? Qt::white : Qt::black);
    if (!mip_) return;
    QImage& picture = pictures_[angle_];
    if (picture.isNull()) {
        const std::vector<std::uint8_t> greys = mip_->picture(radians(), contrast());
        picture =
            QImage(greys.data(), mip_->columns(), mip_->rows(), mip_->columns(), QImage::Format_Grayscale8).copy();
    }
    QPainter painter(&scene);
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.scale(devicePixelRatio(), devicePixelRatio());
    painter.drawImage(pictureRect(), picture);
}

void MipView::paintMarks(QPainter& painter) {
    const QRectF within = QRectF(rect()).adjusted(8, 6, -8, -6);
    painter.setFont(theme::font(12, true));
    paintCaption(painter, within, Qt::AlignLeft | Qt::AlignTop, "MIP", theme::accent);
    if (!mip_) return;
    constexpr std::array atTheRight{"L", "LP", "P", "RP", "R", "RA", "A", "LA"};
    const std::size_t eighth = (angle_ * 8 + anglesInATurn / 2) / anglesInATurn;
    paintCaption(painter, within, Qt::AlignRight | Qt::AlignVCenter, atTheRight.at(eighth % 8), theme::text);
    paintCaption(painter, within, Qt::AlignLeft | Qt::AlignVCenter, atTheRight.at((eighth + 4) % 8), theme::text);
    painter.setFont(theme::font(11));
    paintColourBar(painter, within, {.contrast = contrast(), .hot = false}, true,
                   toQt(bench_.petImage().image.shownUnits()));
    if (!bench_.display.crosshairShown()) return;
    const QPointF at = placeOf(bench_.crosshair()).value_or(QPointF());
    painter.setPen(QPen(theme::bad, 1.5));
    for (const QPointF arm : {QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)})
        painter.drawLine(at + 5 * arm, at + 11 * arm);
}

void MipView::showEvent(QShowEvent* /*event*/) {
    if (!mip_) adoptImage();
    turning_.start();
}

void MipView::mousePressEvent(QMouseEvent* event) {
    window()->setFocus();
    pressedAt_ = turnedAt_ = event->position();
}

void MipView::mouseMoveEvent(QMouseEvent* event) {
    constexpr double pixelsAStep = 8;
    const auto steps = static_cast<int>((turnedAt_.x() - event->position().x()) / pixelsAStep);
    if (event->buttons() == Qt::NoButton || steps == 0) return;
    turnedAt_ = event->position();
    turn(steps);
}

void MipView::mouseReleaseEvent(QMouseEvent* event) {
    if (!mip_ || event->button() != Qt::LeftButton || (event->position() - pressedAt_).manhattanLength() >= 4) return;
    const QPointF at = (event->position() - pictureRect().topLeft()) * mip_->sizeMm().x / pictureRect().width();
    const std::optional<Vector3> seen = mip_->pick(radians(), {at.x(), at.y()});
    if (!seen) return;
    const std::optional<VoxelIndex> voxel =
        bench_.session.shown()->image().grid.voxelAt({(*seen)[0], (*seen)[1], (*seen)[2]});
    if (!voxel) return bench_.session.noticed("That lies outside the case's own scan.");
    bench_.crosshair.set(*voxel);
    toolbox_.current().pick(*voxel);
}

void MipView::wheelEvent(QWheelEvent* event) { turn(event->angleDelta().y() / wheelNotch); }

}  // namespace limn::ui
