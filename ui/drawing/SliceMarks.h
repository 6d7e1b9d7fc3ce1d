#pragma once

#include "ui/drawing/SliceFrame.h"
#include "ui/state/Workbench.h"

class QPainter;

namespace limn::ui {

/// The crosshair, orientation letters, slice number, contrast, scale bar and rulers.
/// `imageName` says which image it is, where there are several.
void paintSliceMarks(QPainter& painter, const SliceFrame& frame, const Workbench& bench, const QString& imageName,
                     render::Contrast contrast);

}  // namespace limn::ui
