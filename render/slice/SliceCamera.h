#pragma once

#include <algorithm>

#include "render/slice/SlicePlane.h"

namespace limn::render {

/// Device-independent pixels from a view's top left corner.
struct ViewPoint {
    double x = 0, y = 0;
    bool operator==(const ViewPoint&) const = default;
};

/// Zoom and pan. Both axes share one scale, which keeps the true aspect ratio.
class SliceCamera {
public:
    void resize(ViewPoint viewSize) { view_ = viewSize; }
    /// Shows the whole of a slice of this size.
    void fit(SlicePoint sliceSize) {
        slice_ = sliceSize;
        centre_ = {slice_.x / 2, slice_.y / 2};
        zoom_ = 1;
    }

    /// Takes a slice of another size at the same scale, and puts one of its points at a place in the view.
    void refit(SlicePoint sliceSize, SlicePoint point, ViewPoint at) {
        const double scale = pixelsPerMm();
        slice_ = sliceSize;
        zoom_ *= scale / pixelsPerMm();
        centreOn({point.x - (at.x - view_.x / 2) / scale, point.y - (at.y - view_.y / 2) / scale});
    }

    [[nodiscard]] ViewPoint viewSize() const { return view_; }
    [[nodiscard]] double pixelsPerMm() const {
        constexpr double margin = 0.98;
        return zoom_ * margin * std::min(view_.x / slice_.x, view_.y / slice_.y);
    }
    [[nodiscard]] ViewPoint toView(SlicePoint point) const {
        return {view_.x / 2 + (point.x - centre_.x) * pixelsPerMm(),
                view_.y / 2 + (point.y - centre_.y) * pixelsPerMm()};
    }
    [[nodiscard]] SlicePoint toSlice(ViewPoint point) const {
        return {centre_.x + (point.x - view_.x / 2) / pixelsPerMm(),
                centre_.y + (point.y - view_.y / 2) / pixelsPerMm()};
    }

    /// The view's centre stays on the slice, so the image cannot be lost.
    void centreOn(SlicePoint point) {
        centre_ = {std::clamp(point.x, 0.0, slice_.x), std::clamp(point.y, 0.0, slice_.y)};
    }
    void pan(ViewPoint by) { centreOn({centre_.x - by.x / pixelsPerMm(), centre_.y - by.y / pixelsPerMm()}); }
    /// What lies under `fixed` stays there.
    void zoom(double factor, ViewPoint fixed) {
        const SlicePoint held = toSlice(fixed);
        zoom_ = std::clamp(zoom_ * factor, 0.5, 64.0);
        const ViewPoint moved = toView(held);
        pan({fixed.x - moved.x, fixed.y - moved.y});
    }
    bool operator==(const SliceCamera&) const = default;

private:
    ViewPoint view_{1, 1};
    SlicePoint slice_{1, 1}, centre_{};
    double zoom_ = 1;
};

}  // namespace limn::render
