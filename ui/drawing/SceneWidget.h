#pragma once

#include <QImage>
#include <QWidget>
#include <span>

#include "ui/state/Signal.h"

namespace limn::ui {

/// A scene with marks painted over it. Changing the marks does not redraw the scene, and however often the scene
/// is invalidated, it is drawn once, for the next frame.
class SceneWidget : public QWidget {
public:
    explicit SceneWidget(QWidget* parent);

    /// How often the scene has been drawn.
    [[nodiscard]] int sceneDraws() const { return sceneDraws_; }

    /// The pixels go to the screen before the event loop next turns.
    Signal<> painted;

protected:
    static constexpr int wheelNotch = 120;  ///< In eighths of a degree.

    void invalidateScene();
    void invalidateMarks() { update(); }

    /// `scene` has the screen's own pixels.
    virtual void drawScene(QImage& scene) = 0;
    virtual void paintMarks(QPainter& painter) = 0;

    void paintEvent(QPaintEvent* event) override;

private:
    QImage scene_;
    bool stale_ = true;
    int sceneDraws_ = 0;
};

[[nodiscard]] std::span<QRgb> pixelsOf(QImage& image);
/// Draws an outline that is not finished: the line that will close it is dashed.
void paintOutline(QPainter& painter, const QPolygonF& corners, const QColor& colour);
/// Draws text on a dark ground, so that it is legible even over bone.
void paintCaption(QPainter& painter, const QRectF& within, Qt::Alignment alignment, const QString& text,
                  const QColor& colour);

}  // namespace limn::ui
