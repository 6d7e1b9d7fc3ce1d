#pragma once

#include "ui/drawing/SliceFrame.h"
#include "ui/state/Workbench.h"

class QPainter;

namespace limn::ui {

/// The crosshair, orientation letters, slice number, contrast, scale bar and rulers.
/// `imageName` says which image it is, where there are several.
void paintSliceMarks(QPainter& painter, const SliceFrame& frame, const Workbench& bench, const QString& imageName,
                     render::Contrast contrast);

/// A dashed ring where the slice cuts each one's sphere.
void paintUnsurePlaces(QPainter& painter, const SliceFrame& frame, const Workbench& bench);

/// Draws a prompt if it lies in the frame's slice.
void paintPrompt(QPainter& painter, const SliceFrame& frame, const Prompt& prompt);
/// Draws the case's prompts, those of other labels than the active one more faintly.
void paintPrompts(QPainter& painter, const SliceFrame& frame, const Workbench& bench);

/// The newest answered prompt whose mark is at this place.
[[nodiscard]] std::optional<PromptId> promptAt(const SliceFrame& frame, const Workbench& bench, QPointF at);

}  // namespace limn::ui
