#include "ui/report/KeyPicture.h"

#include <QPainter>

#include "render/mip/Mip.h"
#include "ui/drawing/Annotations.h"
#include "ui/drawing/SceneWidget.h"
#include "ui/theme/Text.h"
#include "ui/theme/Theme.h"

namespace limn::ui {
namespace {

constexpr int pictureUnits = 340, pixelsAUnit = 3;  ///< Marks have the size that they have in a view this wide.
constexpr QRectF markedPart(8, 6, pictureUnits - 16, pictureUnits - 12);

render::Contrast contrastOf(const std::optional<std::array<double, 2>>& window, const Image& image, int channel) {
    return window ? render::Contrast::between((*window)[0], (*window)[1])
                  : render::presetsFor(image).front().on(image, channel);
}

QImage emptyPicture(const QColor& ground) {
    QImage picture(QSize(pictureUnits, pictureUnits) * pixelsAUnit, QImage::Format_RGB32);
    picture.fill(ground);
    return picture;
}

void startMarks(QPainter& painter) {
    painter.scale(pixelsAUnit, pixelsAUnit);
    painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    painter.setFont(theme::font(11));
}

}  // namespace

QImage pictureOf(const KeyImage& key, const CaseReport& report, const std::vector<Ruler>& axes) {
    const Image& image = *report.image;
    const auto plane = static_cast<render::Plane>(std::clamp(key.plane, 0, 2));
    SliceFrame frame{plane, {plane, Orientation(image.grid), key.reformat}};
    frame.slice = frame.geometry.sliceOf(key.through);
    frame.camera.resize({pictureUnits, pictureUnits});
    frame.camera.fit(frame.geometry.sizeMm());
    if (const double zoom = pictureUnits / key.fieldMm / frame.camera.pixelsPerMm(); key.fieldMm > 0 && zoom > 1) {
        frame.camera.zoom(zoom, {});
        frame.camera.centreOn(frame.geometry.centreOf(key.through));
    }
    render::Palette palette;
    for (const Label& label : report.labels) palette.show(label.value, label.colour);
    const int channel = std::clamp(key.channel, 0, image.channels - 1);
    const FusedImage* fused = key.showsFused && report.fused ? &*report.fused : nullptr;
    render::SliceLook look{.contrast = contrastOf(key.window, image, channel), .outlinePixels = 1.3};
    if (fused != nullptr) look.fusion.contrast = contrastOf(key.fusedWindow, *fused->own, 0);

    render::SliceScene scene;
    scene.setImage(image, channel, frame.geometry, frame.slice);
    scene.setFused(fused != nullptr ? fused->resampled.get() : nullptr, 0, frame.geometry, frame.slice);
    scene.setLabels(report.mask, palette, frame.geometry, frame.slice);
    QImage picture = emptyPicture(Qt::black);
    scene.draw(frame.geometry, frame.camera, look, picture.width(), picture.height(), pixelsOf(picture));

    QPainter painter(&picture);
    startMarks(painter);
    const QString unit = image.hasSpacing ? " mm" : " voxels";
    paintLetters(painter, frame.geometry, markedPart, theme::text);
    paintCaption(painter, markedPart, Qt::AlignLeft | Qt::AlignTop, titleOf(frame), theme::text);
    paintCaption(painter, markedPart, Qt::AlignRight | Qt::AlignTop,
                 QString("%1 / %2").arg(frame.slice + 1).arg(frame.geometry.slices()), theme::text);
    paintCaption(painter, markedPart, Qt::AlignLeft | Qt::AlignBottom,
                 QString("W %1  L %2").arg(shortNumber(look.contrast.width), shortNumber(look.contrast.level)),
                 theme::muted);
    paintScaleBar(painter, frame, markedPart, unit);
    for (const auto* rulers : {&report.markups.rulers, &axes})
        for (const Ruler& ruler : *rulers) paintRuler(painter, frame, ruler, unit);
    if (fused != nullptr)
        paintColourBar(painter, markedPart, look.fusion, false, toQt(fused->own->shownUnits()));
    else if (isPet(image))
        paintColourBar(painter, markedPart, {.contrast = look.contrast, .hot = false}, false, toQt(image.units));
    return picture;
}

QImage mipPictureOf(const CaseReport& report) {
    const bool isFused = report.fused && isPet(*report.fused->own);
    const Image& pet = isFused ? *report.fused->own : *report.image;
    if (!isPet(pet)) return {};
    const int channel = isFused ? 0 : report.channel;
    const render::Mip mip(pet, channel);
    const render::Contrast contrast = contrastOf({}, pet, channel);
    const std::vector<std::uint8_t> greys = mip.picture(0, contrast);
    QRectF place({}, QSizeF(mip.sizeMm().x, mip.sizeMm().y).scaled(pictureUnits, pictureUnits, Qt::KeepAspectRatio));
    place.moveCenter(markedPart.center());
    QImage picture = emptyPicture(Qt::white);
    QPainter painter(&picture);
    startMarks(painter);
    painter.drawImage(place, QImage(greys.data(), mip.columns(), mip.rows(), mip.columns(), QImage::Format_Grayscale8));
    paintLetters(painter, {render::Plane::Coronal, Orientation(pet.grid)}, markedPart, theme::text);
    paintColourBar(painter, markedPart, {.contrast = contrast, .hot = false}, true, toQt(pet.units));
    return picture;
}

VoxelIndex middleOf(const LabelMeasures& lesion) {
    const auto [from, to] = lesion.diameterEnds;
    return {(from.i + to.i) / 2, (from.j + to.j) / 2, (from.k + to.k) / 2};
}

}  // namespace limn::ui
