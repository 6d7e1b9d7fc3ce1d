#pragma once

#include <QLabel>

#include "render/slice/SliceScene.h"
#include "ui/runs/Comparison.h"
#include "ui/state/Signal.h"
#include "ui/state/TaskQueue.h"

namespace limn::ui {

/// What the two views of a comparison share, so that they move together.
struct ComparisonFrame {
    std::optional<Comparison> comparison;
    render::Palette palette;
    render::Plane plane = render::Plane::Axial;
    render::SliceCamera camera;
    int slice = 0;
    Signal<> changed;

    [[nodiscard]] render::SlicePlane geometry() const { return {plane, comparison->truth->orientation()}; }
    /// Fitted, at the slice where proposal and truth differ most.
    void showPlane(render::Plane chosen);
    void showSlice(int chosen);
};

/// A validation case: the model's proposal beside the truth.
class ComparisonPage : public QWidget {
public:
    /// `leave` is the text of the button that does so.
    ComparisonPage(WindowOptions options, const QString& leave);
    ~ComparisonPage() override;

    void open(const ComparedCase& compared);
    /// Also gives up a case that is still being worked out.
    void clear();

    Signal<> left;

private:
    [[nodiscard]] QWidget* makeSliceControls();
    void adopt(const Comparison& comparison);

    WindowOptions options_;
    ComparisonFrame frame_;
    QLabel *title_, *status_, *scores_;
    std::stop_source opening_;
    TaskQueue tasks_;
};

}  // namespace limn::ui
