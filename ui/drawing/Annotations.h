#pragma once

#include "render/slice/SliceScene.h"
#include "ui/drawing/SliceFrame.h"

class QPainter;

// What a slice needs to be read, on the screen and in a report alike. They use the painter's font.
namespace limn::ui {

[[nodiscard]] const char* nameOf(render::Plane plane);
/// Such as "Oblique axial" and "Coronal, 20 mm maximum".
[[nodiscard]] QString titleOf(const SliceFrame& frame);

/// The patient's directions, at the four sides.
void paintLetters(QPainter& painter, const render::SlicePlane& geometry, const QRectF& within, const QColor& colour);
void paintScaleBar(QPainter& painter, const SliceFrame& frame, const QRectF& within, const QString& unit);
/// Only if it lies in the frame's slice.
void paintRuler(QPainter& painter, const SliceFrame& frame, const Ruler& ruler, const QString& unit);
/// At the right edge, with the values of its ends.
void paintColourBar(QPainter& painter, const QRectF& within, const render::FusionLook& look, bool inverted,
                    const QString& units);

}  // namespace limn::ui
