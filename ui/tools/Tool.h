#pragma once

#include <QPolygonF>
#include <map>
#include <memory>
#include <optional>

#include "ui/drawing/SliceFrame.h"
#include "ui/state/Workbench.h"

class QPainter;
class QWidget;

namespace limn::ui {

struct Pointer {
    const SliceFrame& frame;
    QPointF at;
    bool inverse = false;  ///< The right button: exclude, or erase.
};

/// What the mouse does in a slice. A drag stays in one view and one slice, and nothing else is sent while it lasts.
class Tool {
public:
    Tool(Workbench& bench, const char* howToUse) : hint(howToUse), bench_(bench) {}
    virtual ~Tool() = default;

    /// Whether the mouse changes labels with it, and so needs the case to accept edits.
    [[nodiscard]] virtual bool edits() const { return true; }
    /// Whether those are edits of the active label, which a press then shows if it was hidden.
    [[nodiscard]] virtual bool editsActiveLabel() const { return edits(); }
    /// Null if it has none. Called once.
    [[nodiscard]] virtual QWidget* makeOptions() { return nullptr; }

    virtual void press(const Pointer& pointer) = 0;
    virtual void drag(const Pointer& /*pointer*/) {}
    virtual void release() {}
    virtual void apply() {}
    /// Forgets what is not finished, a drag included. Returns whether there was anything.
    virtual bool drop() { return false; }
    /// Whether something is drawn that still waits for `apply`.
    [[nodiscard]] virtual bool waitsToBeApplied() const { return false; }

    /// In the 3D view, a click on a voxel, and an outline that was drawn with the left button.
    virtual void pick(VoxelIndex /*voxel*/) {}
    [[nodiscard]] virtual bool takesOutlines() const { return false; }
    virtual void outline(const Projection& /*projection*/, const QPolygonF& /*corners*/) {}

    virtual void paint(QPainter& /*painter*/, const SliceFrame& /*frame*/, std::optional<QPointF> /*hover*/) const {}
    /// Whether `paint` depends on where the mouse is.
    [[nodiscard]] virtual bool followsPointer() const { return false; }
    /// Whether the slices should tint the bench's range of intensities.
    [[nodiscard]] virtual bool usesRange() const { return false; }

    Signal<> marksChanged;  ///< By something other than the mouse.
    const char* const hint;

protected:
    Workbench& bench_;
};

using Tools = std::map<Action, std::unique_ptr<Tool>>;

[[nodiscard]] std::unique_ptr<Tool> makeNavigateTool(Workbench& bench);
[[nodiscard]] std::unique_ptr<Tool> makePanAndZoomTool(Workbench& bench);
[[nodiscard]] std::unique_ptr<Tool> makeContrastTool(Workbench& bench);
[[nodiscard]] std::unique_ptr<Tool> makeTurnTool(Workbench& bench);
[[nodiscard]] std::unique_ptr<Tool> makeLesionTool(Workbench& bench);
[[nodiscard]] std::unique_ptr<Tool> makeRulerTool(Workbench& bench);
[[nodiscard]] std::unique_ptr<Tool> makePromptTool(Workbench& bench, PromptKind kind);
[[nodiscard]] std::unique_ptr<Tool> makeGrowTool(Workbench& bench);
[[nodiscard]] std::unique_ptr<Tool> makeBrushTool(Workbench& bench, bool erases);
[[nodiscard]] std::unique_ptr<Tool> makeDrawTool(Workbench& bench);
[[nodiscard]] std::unique_ptr<Tool> makeThresholdTool(Workbench& bench);
[[nodiscard]] std::unique_ptr<Tool> makeIslandTool(Workbench& bench);
[[nodiscard]] std::unique_ptr<Tool> makeScissorsTool(Workbench& bench);
/// Those that change a whole label when they are applied.
[[nodiscard]] Tools makeFilterTools(Workbench& bench);

}  // namespace limn::ui
